// The Correct page: turns what the user does into edits, and saves them. The server works out what follows from each.
import { shortName } from "./cards.js";
import { $, all, call, tell } from "./server.js";
import { drawn } from "./shapes.js";
import { state } from "./state.js";
import { askNow, begin } from "./tasks.js";

const rounded = (value) => (Array.isArray(value) ? value.map(rounded) : Math.round(value * 100) / 100);

export class Corrector {
  isOn = false;
  #saved = { revision: "", edits: [], words: [] };
  #undone = []; // whole lists of edits
  #earlier = [];
  #track = null;
  #saving = Promise.resolve();
  #pending = 0;

  constructor(player) {
    const { viewer } = (this.player = player);
    viewer.isEditable = (shape) => this.isOn && shape.track !== undefined && shape.track === this.#eye?.track;
    viewer.onchange = (shape) => this.#drawn(shape);
    viewer.ontouch = (index) => this.isOn && viewer.shapes[index].track !== undefined && this.#choose(viewer.shapes[index].track);
    player.extraShapes = () => this.#marks();
    player.onselect = (frames) => this.#stretch(frames);
    player.onframe = () => this.#renew();
    for (const button of all("#tools [data-draw]")) button.onclick = () => this.#startDrawing(button.dataset.draw);
    for (const button of all("[data-remove]")) button.onclick = () => this.#add({ kind: button.dataset.remove, ellipse: null, ...this.#here() });
    $("#set-state").onchange = ({ target }) => (this.#add({ kind: "state", state: target.value, ...this.#here(true) }), (target.value = ""));
    $("#set-side").onchange = ({ target }) => (this.#setSide(target.value), (target.value = ""));
    $("#stretch-start").onclick = () => this.#stretchEnd(0);
    $("#stretch-end").onclick = () => this.#stretchEnd(1);
    $("#stretch-clear").onclick = () => this.#stretch(null);
    $("#add-blink").onclick = () => this.#add({ kind: "add_blink", ...this.#ofEyes() });
    $("#remove-blink").onclick = () => this.#add({ kind: "remove_blink", ...this.#ofEyes(), frames: this.#selection ?? player.blinkAt(player.shown.place) });
    $("#exclude").onclick = () => this.#add({ kind: "exclude", reason: $("#reason").value.trim(), ...this.#ofEyes() });
    $("#again").onclick = () => begin("measure_again", { study: state().study, run: player.run });
    $("#undo").onclick = () => this.#undo();
    $("#redo").onclick = () => this.#redo();
    addEventListener("keydown", (event) => this.#pressed(event));
    addEventListener("beforeunload", (event) => this.#pending && event.preventDefault());
  }

  // It is also called when new results arrive, which must not take a drawing tool out of the user's hand.
  turn(isOn) {
    if (isOn !== this.isOn || this.player.run !== this.run) this.player.viewer.draw(null);
    this.isOn = isOn;
    [$("#tools").hidden, $("#about").hidden] = [!isOn, isOn];
    const heading = (eye) => element("button", { ariaPressed: eye.track === this.#eye.track, onclick: () => this.#choose(eye.track) }, shortName(eye));
    this.player.eyesOptions = isOn ? { heading, brief: this.player.about?.recording } : {};
    this.player.redraw();
    this.#renew();
  }

  async load(run) {
    if (run !== this.run) [this.#earlier, this.#undone, this.#track] = [[], [], null];
    this.run = run;
    const saved = await call("run_edits", { run });
    if (run === this.run) this.#take(saved);
  }

  // The revision that the server has. Another one than ours comes from another tab.
  async hear(revision) {
    if (this.#pending || revision === this.#saved.revision) return;
    const saved = await call("run_edits", { run: this.run });
    if (this.#pending || saved.revision === this.#saved.revision) return;
    [this.#earlier, this.#undone] = [[], []];
    this.#take(saved);
    if (this.player.shown) this.player.go(this.player.shown.place);
  }

  #take(saved) {
    this.#saved = saved;
    $("#edits").replaceChildren(...saved.words.map(([what, where], index) => {
      const edit = saved.edits[index], place = this.#placeOf(edit);
      const link = element(place === null ? "span" : "button", { className: "link", onclick: () => place !== null && this.player.pick(place) }, where);
      const remove = () => this.#change((edits) => edits.filter((one) => JSON.stringify(one) !== JSON.stringify(edit)));
      return element("li", { className: "row" }, element("span", { className: "grow" }, `${what} `, link), element("button", { ariaLabel: `Remove: ${what}`, onclick: remove }, "×"));
    }).reverse());
    this.#renew();
  }

  #placeOf({ picture, frames, eye }) {
    const frame = frames?.[0] ?? eye?.frame ?? (picture ? 0 : null), first = picture ? this.player.about?.pictures?.find(([name]) => name === picture)?.[1] : 0;
    return frame === null || first === undefined ? null : first + frame;
  }

  get #eye() {
    const eyes = this.player.shown?.eyes ?? [];
    return eyes.find((eye) => eye.track === this.#track) ?? eyes[0];
  }

  get #selection() {
    return this.player.traces?.selection ?? null;
  }

  get #picture() {
    return this.player.about.recording ? null : this.player.shown.file;
  }

  #choose(track) {
    this.#track = track;
    this.player.redraw();
  }

  #here(mayStretch = false) {
    const { frame } = this.player.shown;
    return { eye: this.#eye?.anchor ?? null, frames: (mayStretch && this.#selection) || [frame, frame] };
  }

  #ofEyes() {
    return { ...this.#here(true), ...($("#all-eyes").checked && { eye: null }) };
  }

  #stretch(frames) {
    this.player.traces?.select(frames && [...frames].sort((a, b) => a - b));
    this.#renew();
  }

  #stretchEnd(end) {
    const { place } = this.player.shown;
    this.#stretch((this.#selection ?? [place, place]).with(end, place));
  }

  #renew() {
    const { shown, about, traces } = this.player, [eye, selection] = [this.#eye, this.#selection];
    if (!shown || !this.isOn) return;
    const frames = selection ? `Frames ${selection[0]} to ${selection[1]}` : "This frame, or Shift-drag on a trace";
    $("#stretch").textContent = about.recording ? frames : "This picture";
    Object.assign($("#whole"), { textContent: "The whole recording", hidden: !about.recording });
    const canEdit = eye && eye.state !== "excluded", hasEyes = !shown.failed && (eye || $("#all-eyes").checked), isTimed = traces?.data.timed;
    for (const control of all("#tools [data-draw]")) control.disabled = !shown.image || !(canEdit || ["scale", "region"].includes(control.dataset.draw));
    for (const control of all("[data-remove]")) control.disabled = !eye?.[control.dataset.remove];
    $("#set-state").disabled = $("#set-side").disabled = !canEdit;
    $("#exclude").disabled = !hasEyes;
    $("#add-blink").disabled = !(hasEyes && isTimed && selection);
    $("#remove-blink").disabled = !(hasEyes && isTimed && (selection || this.player.blinkAt(shown.place)));
    $("#all-eyes").onchange = () => this.#renew();
    $("#stretch-clear").disabled = !selection;
    $("#undo").disabled = !this.#earlier.length && !this.#saved.edits.length;
    $("#redo").disabled = !this.#undone.length;
  }

  // The last region and the last scale, to draw on the picture.
  #marks() {
    const last = (kind) => this.#saved.edits.findLast((edit) => edit.kind === kind && [null, this.#picture].includes(edit.picture));
    const [region, scale] = [last("region"), last("scale")], [x, y, width, height] = region?.roi ?? [];
    return [region && drawn("region", [x - 0.5, y - 0.5], [x + width - 0.5, y + height - 0.5]), scale && drawn("scale", ...scale.points)].filter(Boolean);
  }

  #startDrawing(part) {
    this.player.stop();
    if (part !== "scale" || $("#millimetres").valueAsNumber > 0) return this.player.viewer.draw(part);
    tell("First type how many millimetres lie between the two points.", "plain");
    $("#millimetres").focus();
  }

  #drawn({ part, ellipse, points }) {
    if (part === "scale") return this.#add({ kind: part, points: rounded(points), mm: $("#millimetres").valueAsNumber });
    if (part !== "region") return this.#add({ kind: part, ...this.#here(), ...(ellipse ? { ellipse: rounded(ellipse) } : { points: rounded(points) }) });
    const { width, height } = this.player.shown.image;
    const within = (axis, size) => [points[0], points[2]].map((point) => Math.min(Math.max(Math.round(point[axis] + 0.5), 0), size)).sort((a, b) => a - b);
    const [[left, right], [top, bottom]] = [within(0, width), within(1, height)], picture = this.#picture;
    const region = { kind: "region", picture, roi: [left, top, right - left, bottom - top] };
    this.#change((edits) => [...edits.filter((edit) => edit.kind !== "region" || edit.picture !== picture), region]);
  }

  // The other eye of a face gets the other side.
  #setSide(side) {
    const eye = this.#eye, other = this.player.shown.eyes.find((one) => one !== eye && one.face && one.face === eye.face);
    const partner = other?.side === side ? [{ kind: "side", eye: other.anchor, side: side === "left" ? "right" : "left" }] : [];
    this.#add({ kind: "side", eye: eye.anchor, side }, ...partner);
  }

  #add(...edits) {
    const picture = this.#picture;
    if (edits[0].kind.includes("blink") || edits[0].kind === "exclude") this.#stretch(null);
    return this.#change((earlier) => [...earlier, ...edits.map((edit) => ({ ...edit, picture }))]);
  }

  #change(changed) {
    return this.#save(changed, (before) => (this.#earlier.push(before), (this.#undone = [])));
  }

  // Past this tab's own changes, it takes back the last stored edit.
  #undo() {
    this.#save((edits) => this.#earlier.at(-1) ?? edits.slice(0, -1), (before) => (this.#earlier.pop(), this.#undone.push(before)));
  }

  #redo() {
    this.#save((edits) => this.#undone.at(-1) ?? edits, (before) => this.#undone.pop() && this.#earlier.push(before));
  }

  // One after another, each from the list that the one before has left.
  #save(changed, saved) {
    const { run, player } = this;
    this.#pending++;
    return (this.#saving = this.#saving.then(async () => {
      const before = this.#saved.edits;
      try {
        if (run !== this.run) return tell("Another run was opened before the last correction was saved.");
        const reply = await call("save_edits", { run, edits: changed(before), replacing: this.#saved.revision });
        if (run === this.run) saved(before), this.#take(reply);
      } catch (error) {
        const unknown = "The correction may not have been saved. It is saved if it appears in the list.";
        tell(error.kind === "Unanswered" ? `${error.message} ${unknown}` : error.message);
      } finally {
        this.#pending--;
        askNow();
        if (player.shown) player.redraw(), player.go(player.shown.place);
      }
    }));
  }

  #pressed(event) {
    if (!this.isOn || $("#look").hidden || !this.player.shown || event.target.matches("input:not([type=checkbox]), dialog *")) return;
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") $(event.shiftKey ? "#redo" : "#undo").click();
    else if (event.key === "[" || event.key === "]") this.#stretchEnd(Number(event.key === "]"));
  }
}
