import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script" },
    rules: {
      // The page's scripts are joined into one and share their top-level names. ESLint reads each
      // alone, so tsc is left to find the names that are undefined.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"].map((property) => ({
          property,
          message: "Names and other text from a log must reach the page only as text.",
        })),
      ],
    },
  },
  { files: ["**/*.mjs", "game/web/**/*.js"], languageOptions: { sourceType: "module" } },
];
