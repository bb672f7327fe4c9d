import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["build*/"] },
  js.configs.recommended,
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommended],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      // What a model says must stay text.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
  // Emscripten reads this file, and provides these.
  {
    files: ["web/engine/imports.js"],
    languageOptions: {
      globals: Object.fromEntries(
        "addToLibrary freeTableIndexes getEmptyTableSlot HEAPU8 HEAPU32 kernels wasmMemory wasmTable WebAssembly"
          .split(" ")
          .map((name) => [name, "readonly"]),
      ),
    },
  },
  // Tests, benchmarks and tools run in Node, and hand functions to the browser.
  {
    files: ["{tests,bench,tools}/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
);
