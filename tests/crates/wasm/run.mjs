// Runs the module that the first argument names, with no imports.
import assert from "node:assert";
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
instance.exports.assert_saved(3);
instance.exports.assert_no_clock();
assert.throws(() => instance.exports.assert_saved(4), WebAssembly.RuntimeError);
console.log("the right assertions passed, and the wrong one trapped");
