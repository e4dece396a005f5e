import js from "@eslint/js";

// The scripts are concatenated and share one top-level scope, so tsc checks those names instead of ESLint.
export default [
  {
    files: ["**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { ...js.configs.recommended.rules, "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
