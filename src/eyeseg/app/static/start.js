// The Start page: choosing inputs and measuring them, and the study's list.
import { choose } from "./chooser.js";
import { fillForm, formValues, setValues } from "./forms.js";
import { $, call, request, tell } from "./server.js";
import { go, state } from "./state.js";
import { begin } from "./tasks.js";

const chosen = new Set();
let shownList, copying = 0;

function showChosen() {
  $("#chosen").replaceChildren(...[...chosen].map((path) => {
    const remove = element("button", { ariaLabel: `Remove ${path}`, onclick: () => (chosen.delete(path), showChosen()) }, "×");
    return element("li", { title: path }, path.split(/[\\/]/).slice(-2).join("/"), remove);
  }), ...(copying ? [element("li", {}, `Copying ${copying} files…`)] : []));
  $("#measure").disabled = !chosen.size || copying > 0;
}

async function* filesIn(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader(), next = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let entries; (entries = await next()).length; ) for (const inner of entries) yield* filesIn(inner);
}

// A drop counts only once all of it is copied, as a folder that lacks frames would be measured without them.
async function copy(items) {
  const dropped = [...items].filter((item) => item.kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const files = [], inputs = new Set(), drop = new Date().toISOString().replace(/\D/g, "");
  for (const [entry, file] of dropped) {
    if (entry) for await (const found of filesIn(entry)) files.push(found);
    else files.push([file.name, file]);
  }
  let left = files.length;
  copying += left;
  try {
    for (const [name, file] of files) {
      showChosen();
      inputs.add(await request(`dropped/${state().study}/${drop}/${name.split("/").map(encodeURIComponent).join("/")}`, "PUT", file));
      left--, copying--;
    }
    for (const input of inputs) chosen.add(input);
    if (files.some(([name]) => name.split("/").length > 2)) setValues($("#run-form"), { recursive: true });
    if (!files.length) tell("What you dropped holds no file.");
  } finally {
    copying -= left;
    showChosen();
  }
}

export function setUp(fields) {
  fillForm($("#run-form"), fields);
  $("#choose-inputs").onclick = async () => {
    for (const path of await choose("Choose videos, photos or folders", { many: true })) chosen.add(path);
    showChosen();
  };
  $("#measure").onclick = async () => {
    await begin("measure", { study: state().study, inputs: [...chosen], values: formValues($("#run-form")) });
    chosen.clear();
    showChosen();
  };
  $("#resume").onclick = async () => begin("measure", { study: state().study, ...(await call("last_batch", { study: state().study })) });
  $("#change-study").onclick = async () => {
    const [path] = await choose("Choose a folder of results, or type a new one", { foldersOnly: true });
    if (path) go({ run: null, at: null, ...(await call("open_results", { path })) });
  };
  // Anywhere on the page, or the browser would leave it to show the file.
  document.ondragover = (event) => (event.preventDefault(), $("#drop").classList.add("over"));
  document.ondragleave = () => $("#drop").classList.remove("over");
  document.ondrop = (event) => {
    event.preventDefault();
    $("#drop").classList.remove("over");
    go({ view: "start" });
    copy(event.dataTransfer.items);
  };
}

export function showStudy({ path, html, can_resume }) {
  $("#study-path").textContent = path;
  $("#resume").hidden = !can_resume;
  if (html === shownList) return;
  const search = $("#study input")?.value;
  if (!shownList) { // To lay out a thousand rows takes a while, so the top of the list is drawn first.
    $("#study").classList.add("top-only");
    requestAnimationFrame(() => setTimeout(() => $("#study").classList.remove("top-only")));
  }
  $("#study").innerHTML = shownList = html; // The server's template has escaped all text in it.
  enableSorting($("#study"));
  if (search) Object.assign($("#study input") ?? element("input"), { value: search }).dispatchEvent(new Event("input", { bubbles: true }));
}
