// Shows the page that the address names, and keeps it up to date.
import { Corrector } from "./correct.js";
import { showFinish } from "./finish.js";
import { showGallery } from "./gallery.js";
import { showLive } from "./live.js";
import { Player } from "./player.js";
import { $, all, call, pause, tell } from "./server.js";
import { setUp, showStudy } from "./start.js";
import { addressOf, go, note, state } from "./state.js";
import { news, watch } from "./tasks.js";
import { showTeach } from "./teach.js";

const OF_A_RUN = ["look", "correct", "finish"];
const LIST_EVERY_MS = 3000, LISTING_SHARE = 0.05; // while a task is running
const player = new Player(), corrector = new Corrector(player);
let runs = [], opened = null, galleryOf = null, lastFailure = "", showing = 0;

function showOnly(id) {
  for (const main of all("main")) main.hidden = main.id !== id;
}

const isMeasuring = () => Boolean($("#tasks [data-state=running]"));

async function listRuns() {
  const study = await call("study_list", { study: state().study });
  showStudy(study);
  runs = study.runs;
  if (!state().run && runs.length) note({ run: runs[0].key });
  const options = runs.map(({ key, name }) => element("option", { value: key, selected: key === state().run }, name));
  $("#run").replaceChildren(...options);
}

// A long list is renewed less often, as that takes time from the measuring.
async function keepListing() {
  for (let tookMs = 0; ; ) {
    await pause(Math.max(LIST_EVERY_MS, tookMs / LISTING_SHARE));
    const start = performance.now();
    if (isMeasuring() && state().view === "start") await listRuns().catch(() => {});
    tookMs = performance.now() - start;
  }
}

async function showRun({ view, run, at }, isNewest) {
  if (opened?.run !== run) {
    $("#no-run p").textContent = "Opening…";
    showOnly("no-run");
  }
  if (opened?.run !== run || opened.isOutdated) {
    const about = await call("run_view", { run });
    if (!isNewest()) return;
    opened = { run, about };
  }
  const { about } = opened;
  document.title = `${about.title} · eyeseg`;
  if (view === "look" && !about.recording) {
    showOnly("gallery");
    if (galleryOf !== about) showGallery(run, (galleryOf = about));
    return;
  }
  showOnly("look");
  const opening = player.open(run, about, at === undefined ? undefined : Number(at) || 0);
  corrector.turn(view === "correct");
  await Promise.all([opening, corrector.load(run)]);
  if (isNewest()) player.redraw();
  if (isNewest() && !about.recording && at !== undefined) player.viewer.toEyes();
}

// When only the results have changed, the user stays where they are.
async function show({ keepsPlace = false } = {}) {
  const own = ++showing, isNewest = () => own === showing;
  if (!keepsPlace && (state().view === "start" || !runs.some(({ key }) => key === state().run))) await listRuns();
  if (!isNewest()) return;
  const { view, run, at } = state();
  for (const link of all("nav a")) {
    Object.assign(link, { href: addressOf({ view: link.dataset.view, at: null }), ariaCurrent: link.dataset.view === view ? "page" : null });
  }
  Object.assign($("#run"), { hidden: !run || !OF_A_RUN.includes(view), value: run });
  try {
    if (OF_A_RUN.includes(view) && !run) showOnly("no-run");
    else if (view === "look" || view === "correct") await showRun({ view, run, at: keepsPlace ? undefined : at }, isNewest);
    else {
      showOnly(view);
      await { finish: () => showFinish(run), teach: () => showTeach(runs), live: showLive }[view]?.();
    }
  } catch (error) {
    if (!error.kind || keepsPlace) throw error;
    $("#no-run p").textContent = error.message;
    if (isNewest()) showOnly("no-run");
  }
}

let heard = {};
news.addEventListener("run", ({ detail }) => {
  const hasChanged = heard.key === detail.key && heard.version !== detail.version;
  const isOutdated = opened?.run === detail.key && opened.about.version !== detail.version && !opened.isOutdated;
  heard = detail;
  if (detail.failure && detail.failure !== lastFailure) tell(detail.failure);
  lastFailure = detail.failure;
  if (corrector.run === detail.key) corrector.hear(detail.revision);
  if (isOutdated) opened.isOutdated = true;
  if ((isOutdated || hasChanged) && OF_A_RUN.includes(state().view)) show({ keepsPlace: true });
});
news.addEventListener("ended", () => listRuns().then(() => show({ keepsPlace: true })));
keepListing();
$("#run").onchange = ({ target }) => go({ run: target.value, at: null });
addEventListener("hashchange", () => show());

const { fields, ...first } = await call("first_view");
setUp(fields);
if (!state().study) note({ view: first.run ? "look" : "start", ...first });
watch();
await show();
