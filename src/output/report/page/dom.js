// Helpers for the DOM and for numbers. User-supplied text is only ever inserted as a text node.
"use strict";

/** @type {<T extends HTMLElement>(id: string, type: new () => T) => T} */
function getElementAs(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} with the id ${id}`);
  return element;
}

/** @type {(id: string) => HTMLElement} */
const getElement = (id) => getElementAs(id, HTMLElement);

/** @type {(id: string, text: string) => void} */
const setText = (id, text) => void (getElement(id).textContent = text);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function makeElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @type {(text: string, onclick: () => void) => HTMLButtonElement} */
const makeButton = (text, onclick) => makeElement("button", { type: "button", onclick }, text);

/** @type {(id: string, options: [value: string | number, text: string][]) => HTMLSelectElement} */
function fillSelect(id, options) {
  const select = getElementAs(id, HTMLSelectElement);
  select.replaceChildren(...options.map(([value, text]) => makeElement("option", { value: String(value) }, text)));
  return select;
}

/** @type {(id: string, entries: [term: string, value: string][]) => void} */
function fillDescriptionList(id, entries) {
  const pairs = entries.map(([term, value]) => [makeElement("dt", {}, term), makeElement("dd", {}, value)]);
  getElement(id).replaceChildren(...pairs.map((pair) => makeElement("div", {}, ...pair)));
}

const NUMBER_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const MISSING_TEXT = "\u2013";

/** @type {(value: number) => string} */
const formatNumber = (value) => (Number.isNaN(value) ? MISSING_TEXT : NUMBER_FORMAT.format(value));

/** @type {(value: number) => string} */
function formatTick(value) {
  const notation = Math.abs(value) >= 1e4 ? "compact" : "standard";
  return (value || 0).toLocaleString("en-US", { notation, maximumSignificantDigits: 4 });
}

/** @type {(value: number) => string} */
const formatSigned = (value) => (Number.isNaN(value) ? MISSING_TEXT : `${value > 0 ? "+" : ""}${value.toFixed(1)}`);

/** @type {(fraction: number) => string} */
const formatPercent = (fraction) => (Number.isNaN(fraction) ? MISSING_TEXT : `${(100 * fraction).toFixed(1)}%`);

/** The argument is -log10 p, because p itself can underflow a double. @type {(negLog10P: number) => string} */
function formatProbability(negLog10P) {
  if (Number.isNaN(negLog10P)) return MISSING_TEXT;
  if (negLog10P < 3) return (10 ** -negLog10P).toPrecision(2);
  if (negLog10P > 1e4) return `1e-${Math.round(negLog10P)}`; // The data is too imprecise for a mantissa.
  const exponent = Math.floor(0.003 - negLog10P); // The offset prevents a mantissa of 9.96 from rounding to 10.0.
  return `${(10 ** (-negLog10P - exponent)).toFixed(1)}e${exponent}`;
}

/** @type {(count: number, noun: string) => string} */
const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** `findMax` and `findMin` ignore NaN. @type {(values: number[]) => number} */
const findMax = (values) => values.reduce((max, value) => (value > max ? value : max), -Infinity);
/** @type {(values: number[]) => number} */
const findMin = (values) => values.reduce((min, value) => (value < min ? value : min), Infinity);
/** @type {(values: number[]) => number} */
const sumValues = (values) => values.reduce((sum, value) => sum + value, 0);
/** @type {(value: number, min: number, max: number) => number} */
const clamp = (value, min, max) => Math.min(Math.max(value, min), max);
/** @type {(values: number[], fraction: number) => number} */
const computeQuantile = (values, fraction) =>
  Float64Array.from(values).sort()[Math.floor(fraction * (values.length - 1))];
