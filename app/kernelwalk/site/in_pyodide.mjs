// Runs compiling.py in Pyodide, whose bytecode no other Python can write. The folder has both.
import { pathToFileURL } from "node:url";

const [folder, task] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${folder}/pyodide.mjs`));
// The same bytes each time, and no table of columns, which only a traceback reads.
const pyodide = await loadPyodide({ env: { PYTHONHASHSEED: "0", PYTHONNODEBUGRANGES: "1" } });
pyodide.mountNodeFS("/work", folder);
try {
  pyodide.runPython(`import sys; sys.path.append("/work"); import compiling; compiling.${task}()`);
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
