// Runs Python in a worker that has no access to the network, files or storage.
//
//   const python = new Python("playground");   // starts loading the bundle of that name
//   await python.ready;                        // optional: calls wait for it
//   await python.call("name", 1, { a: [2] });  // ENTRY_POINTS["name"] of the bundle's module
//   python.terminate();                        // works during an infinite loop too
//
// Arguments and results are JSON. `make_bundle` in build/runtime.py writes the bundles.
class Python {
  static loaded = {}; // runtime.js and the bundles register their data here
  static TerminatedError = class extends Error {};

  // A worker inherits the policy of the frame that starts it, and passes it to its own workers.
  // Started from a data: URL, it has an opaque origin, and therefore no storage.
  static #POLICY = "default-src 'none'; script-src data: 'wasm-unsafe-eval'; worker-src data:";
  static #MAX_RESPONSE_LENGTH = 20e6; // untrusted code in the worker can forge a response
  static #baseUrl = document.currentScript.src;
  static #scripts = {};
  static #runtime;
  static #sandbox;

  #worker;
  #pendingRequests = new Map();
  #nextRequestId = 0;
  #terminationReason;

  constructor(bundleName) {
    this.ready = new Promise((resolve, reject) => {
      this.#pendingRequests.set("start", { reject });
      this.#startWorker(bundleName).then(resolve, reject);
    });
    this.ready.catch((error) => this.terminate(error));
  }

  async call(name, ...args) {
    await this.ready;
    return this.#sendRequest({ name, args: JSON.stringify(args) });
  }

  // Stops the worker, and rejects all pending calls with `reason`.
  terminate(reason = new Python.TerminatedError("Python was stopped.")) {
    this.#terminationReason ??= reason;
    for (const { reject } of this.#pendingRequests.values()) reject(this.#terminationReason);
    this.#worker?.terminate();
  }

  async #startWorker(bundleName) {
    Python.#sandbox ??= Python.#createSandbox();
    Python.#runtime ??= Python.#sandbox.then(() => Python.#loadScript("runtime")).then(Python.#decompressFiles);
    const [sandbox, files, bundle] = await Promise.all([
      Python.#sandbox, Python.#runtime, Python.#loadScript(bundleName),
    ]);
    if (this.#terminationReason) return;
    const code = encodeURIComponent(`(${Python.#runWorker})()`);
    // Pyodide rejects a classic worker, and Chromium rejects a module worker from a blob: URL.
    this.#worker = new sandbox.contentWindow.Worker(`data:text/javascript,${code}`, { type: "module" });
    this.#worker.onmessage = ({ data }) => {
      const resolve = this.#pendingRequests.get(data?.id)?.resolve;
      if (resolve) resolve(data);
      else this.terminate(new Error("Python sent an unexpected message."));
    };
    this.#worker.onerror = (event) => this.terminate(new Error(event.message ?? "Python did not start. Try again."));
    await this.#sendRequest({ files, bundle });
  }

  async #sendRequest(request) {
    if (this.#terminationReason) throw this.#terminationReason;
    const id = this.#nextRequestId++;
    this.#worker.postMessage({ id, ...request });
    const response = new Promise((resolve, reject) => this.#pendingRequests.set(id, { resolve, reject }));
    const { result, error } = await response.finally(() => this.#pendingRequests.delete(id));
    if (typeof error === "string") throw new Error(error.slice(-Python.#MAX_RESPONSE_LENGTH));
    if (typeof result !== "string" || result.length > Python.#MAX_RESPONSE_LENGTH)
      throw new Error("Python's result is too long to read.");
    return JSON.parse(result);
  }

  // All workers share one frame, created early: Chromium may deny a worker to a frame just loaded.
  static #createSandbox() {
    const frame = document.createElement("iframe");
    frame.style.display = "none";
    frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${Python.#POLICY}">`;
    document.body.append(frame);
    return new Promise((resolve) => (frame.onload = () => resolve(frame)));
  }

  static #loadScript(name) {
    return (Python.#scripts[name] ??= new Promise((resolve, reject) => {
      const script = document.createElement("script");
      script.src = new URL(`${name}.js`, Python.#baseUrl);
      script.onload = script.onerror = () => {
        if (Python.loaded[name]) resolve(Python.loaded[name]);
        else reject(new Error(`${name}.js is missing or damaged. Copy the whole directory again.`));
      };
      document.head.append(script);
    }));
  }

  static async #decompressFiles(encodedFiles) {
    const files = {};
    for (const [name, base64] of Object.entries(encodedFiles)) {
      const { body } = await fetch(`data:;base64,${base64}`);
      files[name] = await new Response(body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
    }
    delete Python.loaded.runtime;
    return files;
  }

  // The worker's program. It is serialized as text, so it cannot refer to anything outside itself.
  static #runWorker = () => {
    const MAX_MEMORY_BYTES = 2 ** 29;
    const WASM_PAGE_BYTES = 2 ** 16;
    const DISPATCHER = `
import importlib, json

entry_points = importlib.import_module(entry_module).ENTRY_POINTS

def dispatch(name, args):
    result = entry_points[name](*json.loads(args))
    return json.dumps(result, allow_nan=False, default=lambda array: array.tolist())

dispatch`;
    let dispatch;

    // Unbounded allocation raises MemoryError before it can crash the tab.
    const { grow } = WebAssembly.Memory.prototype;
    WebAssembly.Memory.prototype.grow = function (pageCount) {
      if (this.buffer.byteLength + pageCount * WASM_PAGE_BYTES > MAX_MEMORY_BYTES) throw new RangeError("Over 512 MB.");
      return grow.call(this, pageCount);
    };

    // Pyodide only logs this failure, and then hangs.
    const { instantiateStreaming } = WebAssembly;
    WebAssembly.instantiateStreaming = (...args) =>
      instantiateStreaming(...args).catch(() => reportError(new Error("This browser cannot run Python. Update it.")));

    // The policy forbids eval too, which shows whether the worker inherited it.
    function isSandboxed() {
      try {
        return eval("false");
      } catch {
        return true;
      }
    }

    async function startPyodide({ files, bundle }) {
      if (!isSandboxed()) throw new Error("This browser cannot keep Python off the network. Use another.");
      const readText = (name) => new TextDecoder().decode(files[name]);
      const importModule = (name) => import(`data:text/javascript,${encodeURIComponent(readText(name))}`);
      const headers = { "Content-Type": "application/wasm" };
      self.fetch = async (url) => new Response(files[`${url}`.split("/").pop()], { headers });
      const { loadPyodide } = await importModule("pyodide.mjs");
      const pyodide = await loadPyodide({
        indexURL: "file:///",
        createPyodideModule: (await importModule("pyodide.asm.mjs")).default,
        lockFileContents: readText("pyodide-lock.json"),
      });
      delete self.fetch;
      const sitePackages = pyodide.runPython("import site; site.getsitepackages()[0]");
      pyodide.unpackArchive(files["numpy.zip"], "zip", { extractDir: sitePackages });
      for (const [path, source] of Object.entries(bundle.sources)) {
        pyodide.FS.mkdirTree(`${sitePackages}/${path.replace(/[^/]*$/, "")}`);
        pyodide.FS.writeFile(`${sitePackages}/${path}`, source);
      }
      dispatch = pyodide.runPython(DISPATCHER, { globals: pyodide.toPy({ entry_module: bundle.entryModule }) });
      return "null";
    }

    self.onmessage = async ({ data }) => {
      try {
        const result = dispatch ? dispatch(data.name, data.args) : await startPyodide(data);
        postMessage({ id: data.id, result });
      } catch (error) {
        postMessage({ id: data.id, error: `${error.message}` });
      }
    };
  };
}
