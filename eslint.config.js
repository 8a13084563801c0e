// SPDX-License-Identifier: GPL-2.0
import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";
import {defineConfig} from "eslint/config";
import globals from "globals";

export default defineConfig(js.configs.recommended, {
  // oractl embeds the scripts in its pages as classic scripts, not as modules.
  languageOptions: {ecmaVersion: 2019, sourceType: "script", globals: globals.browser},
  plugins: {"@stylistic": stylistic},
  rules: {
    "@stylistic/indent": ["error", 2],
    "@stylistic/max-len": ["error", 100],
    "@stylistic/quotes": ["error", "double"],
    "@stylistic/semi": "error",
    "curly": "error",
    "eqeqeq": "error",
    "no-eval": "error",
    "no-restricted-properties": [
      "error", {property: "innerHTML"}, {property: "insertAdjacentHTML"}],
    "no-shadow": "error",
    "no-var": "error",
    "prefer-const": "error",
  },
});
