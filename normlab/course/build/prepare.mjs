// Run prepare.py on the working directory, in the same Pyodide that the pages run.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { loadPyodide } = await import(pathToFileURL("packages/pyodide/package/pyodide.mjs"));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/work", process.cwd());
pyodide.FS.chdir("/work");
pyodide.runPython(readFileSync(new URL("prepare.py", import.meta.url), "utf8"));
