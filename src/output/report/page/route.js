// The URL fragment stores the view and its parameters, so that Back, Reload and bookmarks restore them.

const route = {
  view: "",
  parameters: new URLSearchParams(),

  parseFragment() {
    const [view, query] = location.hash.slice(1).split("?");
    this.view = view;
    this.parameters = new URLSearchParams(query);
  },

  /** @param {string} name */
  get(name) {
    return this.parameters.get(name) ?? "";
  },

  /** Returns a parameter as an index below `size`, or 0 if it is invalid. @param {string} name @param {number} size */
  getIndex(name, size) {
    const index = Number(this.get(name));
    return Number.isInteger(index) && index > 0 && index < size ? index : 0;
  },

  /** Adds no history entry. An empty value deletes its parameter. @param {Record<string, string | number>} changes */
  set(changes) {
    for (const [name, value] of Object.entries(changes)) {
      if (value === "") this.parameters.delete(name);
      else this.parameters.set(name, String(value));
    }
    history.replaceState(history.state, "", `#${this.view}?${this.parameters}`);
  },

  /**
   * Binds `control` to the parameter `name`, and returns a function that restores the control from the URL.
   * @type {(control: HTMLInputElement | HTMLSelectElement, name: string, onChange: () => void) => () => void}
   */
  bindControl(control, name, onChange) {
    const isCheckbox = control instanceof HTMLInputElement && control.type === "checkbox";
    control.addEventListener(control instanceof HTMLSelectElement ? "change" : "input", () => {
      route.set({ [name]: isCheckbox ? (control.checked ? "1" : "") : control.value });
      onChange();
    });
    return () => {
      if (isCheckbox) control.checked = route.get(name) !== "";
      else control.value = route.get(name);
      if (control instanceof HTMLSelectElement && control.selectedIndex < 0) control.selectedIndex = 0;
    };
  },
};

const isPrinting = () => document.documentElement.classList.contains("printing");
