// The line of figures at the foot of the page.
import { openDifferences } from "./differences.js";
import { button, byId, element, say } from "./dom.js";
import { post } from "./server.js";

let drawnAs = "";

async function retrain() {
  const reply = await post("retrain", {});
  say(reply.ok ? "notice" : "problem", reply.ok ? "The model is learning. You can go on meanwhile." : reply.error);
}

/** @param {Progress | null} progress */
export function drawProgress(progress) {
  if (!progress || drawnAs === JSON.stringify(progress)) return;
  drawnAs = JSON.stringify(progress);
  const { passages, answers, corrections_per_hundred: corrections, estimated_conll_f1: estimate, agreement } = progress;
  const figures = [
    passages || !answers
      ? `${passages} passage${passages === 1 ? "" : "s"} confirmed`
      : `${answers} answer${answers === 1 ? "" : "s"}`,
    corrections !== null && `${Math.round(corrections)} corrections per 100 mentions`,
    estimate !== null && `model’s accuracy about ${Math.round(estimate)} F1`,
    progress.test_conll_f1 !== null && `test set ${progress.test_conll_f1.toFixed(1)} F1`,
    progress.training && "learning…",
  ];
  const alerts = [progress.hint, progress.training_error, progress.scoring_error];
  byId("progress").replaceChildren(
    ...figures.filter(Boolean).map((text) => element("span", {}, text)),
    ...(agreement === null
      ? []
      : [button({ label: `Agreement ${Math.round(agreement)} F1: settle`, run: openDifferences })]),
    ...(progress.training ? [] : [button({ label: "Retrain now", run: retrain })]),
    ...alerts.filter(Boolean).map((text) => element("strong", {}, text)),
  );
}
