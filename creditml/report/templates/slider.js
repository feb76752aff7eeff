// Each step holds the totals of the loans approved at its Z, and the last one those of all loans.
const form = document.getElementById("explorer");
const steps = JSON.parse(form.dataset.steps);
const everyone = steps.at(-1);
const { step: slider, lgd, margin } = form.elements;
const digits = (options) => (value) =>
  Number.isFinite(value) ? value.toLocaleString("en", options).replace("-", "\u2212") : "n/a";
const compact = { notation: "compact", maximumSignificantDigits: 3 };
const count = digits({ maximumFractionDigits: 0 });
const percent = digits({ style: "percent", minimumFractionDigits: 2 });
const money = (value, signDisplay) =>
  digits({ ...compact, signDisplay })(value).replace("K", "k").replace("B", "bn");
const gain = (value) => money(value, "exceptZero");

// An empty input leaves the scenario's own figure, which may differ by loan.
function amount(input, exposure, own) {
  if (!input.validity.valid) return NaN;
  return input.value === "" ? own : (input.valueAsNumber / 100) * exposure;
}
const profit = (at) => amount(margin, at.good_exposure, at.income) - amount(lgd, at.bad_exposure, at.loss);
const approved = (at) => (at.good + at.bad) / (everyone.good + everyone.bad);

function show(name, value, format) {
  const output = form.querySelector(`[data-figure=${name}]`);
  if (!output) return;
  output.textContent = format(value);
  output.dataset.value = value;
}

function draw(at) {
  const chart = form.querySelector("svg"), profits = steps.map(profit);
  chart.parentNode.hidden = !profits.every(Number.isFinite);
  if (chart.parentNode.hidden) return;
  const low = Math.min(...profits), high = Math.max(...profits);
  const x = (one) => 62 + 394 * approved(one);
  const y = (one) => 160 - (150 * (profit(one) - low)) / (high - low || 1);
  chart.querySelector(".line").setAttribute("d", "M" + steps.map((one) => `${x(one)} ${y(one)}`).join("L"));
  chart.querySelector("circle").setAttribute("transform", `translate(${x(at)} ${y(at)})`);
  show("high", high, money);
  show("low", low, money);
}

function update() {
  const at = steps[slider.value];
  show("z", at.z, digits({ maximumSignificantDigits: 4 }));
  show("approval_rate", approved(at), percent);
  show("bad_rate", at.bad / (at.good + at.bad), percent);
  show("profit", profit(at), money);
  show("profit_gain", profit(at) - profit(everyone), gain);
  show("cash", at.cash, money);
  show("cash_gain", at.cash - everyone.cash, gain);
  show("approved_good", at.good, count);
  show("approved_bad", at.bad, count);
  show("declined_good", everyone.good - at.good, count);
  show("declined_bad", everyone.bad - at.bad, count);
  slider.setAttribute("aria-valuetext", `Z = ${at.z}`);
  draw(at);
}
form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
update();
