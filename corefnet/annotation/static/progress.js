// The line of figures at the foot of the page.
import { button, byId, element } from "./elements.js";

export function drawProgress(progress, retrain) {
  const { answers, seconds_an_answer: seconds, accepted_lately: accepted, test_conll_f1: score } = progress;
  const figures = [
    `${answers} answer${answers === 1 ? "" : "s"}`,
    seconds !== null && `${seconds.toFixed(1)} s each`,
    accepted !== null && `${Math.round(100 * accepted)}% accepted lately`,
    `${progress.complete} of ${progress.documents} complete`,
    score !== null && `test F1 ${score.toFixed(1)} (from ${progress.start_conll_f1.toFixed(1)})`,
    progress.training && "retraining…",
  ];
  const alerts = [progress.hint, progress.training_error, progress.scoring_error];
  byId("progress").replaceChildren(
    ...figures.filter(Boolean).map((text) => element("span", {}, text)),
    ...(progress.training ? [] : [button({ label: "Retrain now", run: retrain })]),
    ...alerts.filter(Boolean).map((text) => element("strong", {}, text)),
  );
}
