// The blind test. Its length is fixed first and its score hidden until the end, since stopping
// while ahead would make the p-value false.
import {byId, onKey} from './dom.js';
import {rounded} from './format.js';
import {hideBehindX, setPlaying} from './transport.js';

const SIGNIFICANCE = 0.05;

let run = null;
let attempts = 0;

// The chance that guessing gets at least `right` of `trials`. Exact up to 50 trials.
function chanceByGuessing(right, trials) {
  let ways = 1;
  let total = 0;
  for (let wrong = 0; wrong <= trials - right; wrong++) {
    total += ways;
    ways = ways * (trials - wrong) / (wrong + 1);
  }
  return total / 2 ** trials;
}

function explainChance(chance) {
  const odds = chance < 0.01 ? `once in ${Math.round(1 / chance).toLocaleString('en')} tests` :
    `in ${rounded(100 * chance)}% of tests`;
  return [
    `Guessing does at least this well ${odds}.`,
    chance <= SIGNIFICANCE ? 'That is good evidence that you can tell A from B.' :
      'That does not show that you can tell A from B, nor that nobody can.',
    attempts > 1 ? `This was attempt ${attempts}, and each gives luck another chance.` : '',
  ].join(' ');
}

function showStage() {
  byId('abx-setup').hidden = run !== null;
  byId('abx-trial').hidden = run === null;
  byId('abx-intro').hidden = !byId('abx-result').hidden;
}

function beginTrial() {
  run.x = crypto.getRandomValues(new Uint8Array(1))[0] & 1 ? 'b' : 'a';
  hideBehindX(run.x);
  byId('abx-progress').textContent = `Trial ${run.answered + 1} of ${run.trials}`;
  Object.assign(byId('abx-bar'), {max: run.trials, value: run.answered});
  // Or else Space would repeat the last answer.
  document.querySelector('[data-side=x]').focus({preventScroll: true});
}

function beginTest() {
  run = {trials: Number(byId('abx-trials').value), answered: 0, right: 0};
  attempts++;
  byId('abx-result').hidden = true;
  showStage();
  beginTrial();
  setPlaying(true);
}

function endTest() {
  run = null;
  setPlaying(false);
  hideBehindX(null);
  byId('abx-progress').textContent = 'Blind ABX test';
  showStage();
  byId('abx-start').focus({preventScroll: true});
}

function showScore({right, trials}) {
  const chance = chanceByGuessing(right, trials);
  byId('abx-score').textContent = `${right} of ${trials}`;
  byId('abx-p').textContent = `p = ${rounded(chance, 4)}`;
  byId('abx-meaning').textContent = explainChance(chance);
  byId('abx-result').hidden = false;
}

function answer(side) {
  if (!run) return;
  run.right += side === run.x;
  if (++run.answered < run.trials) {
    beginTrial();
  } else {
    showScore(run);
    endTest();
  }
}

export function showBlindTest() {
  byId('abx-start').onclick = beginTest;
  byId('abx-stop').onclick = endTest;
  for (const element of document.querySelectorAll('[data-answer]')) {
    element.onclick = () => answer(element.dataset.answer);
  }
  onKey('1', () => answer('a'));
  onKey('2', () => answer('b'));
}
