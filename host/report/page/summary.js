// The verdict and the figures.
import {FLOOR_DB, clamp, findings, totalSeconds} from './data.js';
import {byId, figure, fillTable, html} from './dom.js';
import {counted, decibels, duration, extent, fixed, moment, rounded, signed} from './format.js';
import {describeSpeed} from './speed.js';

const GAUGE = {
  lowDb: -170,
  highDb: 10,
  marks: [[-160, ''], [-120, 'a millionth of A'], [-80, 'a ten-thousandth'], [-40, 'a hundredth'],
    [0, 'as big as A']],
};

function describeSide(id) {
  const side = findings[id];
  const runsOn = [side.backend, side.device].filter(text => text && !side.name.includes(text));
  const facts = [
    ...runsOn,
    side.seconds === undefined ? extent(side.frames / findings.rate) : describeSpeed(side),
    side.loudness_lufs === null ? 'no loudness' : decibels(side.loudness_lufs, 'LUFS'),
    side.true_peak_dbtp > FLOOR_DB ? decibels(side.true_peak_dbtp, 'dBTP') : 'silent',
  ];
  return html('div', `side ${id}`, html('span', 'chip', id.toUpperCase()),
    html('div', '', html('b', '', html('bdi', '', side.name)),
      html('p', 'note', facts.join(' · '))));
}

function listFigures() {
  const {delay_frames: delay, worst_residual_db: worst} = findings;
  const where = `at ${moment(findings.worst_seconds)}, channel ${findings.worst_channel}`;
  const lag = `${duration(Math.abs(delay) / findings.rate)} ${delay > 0 ? 'later' : 'earlier'}`;
  const inStep = findings.related ? 'in step' : 'too different to align';
  const polarity = findings.inverted ? 'polarity inverted' : 'same polarity';
  const matched = findings.related ? 'in level and time' : 'in level';
  return [
    figure('Residual', decibels(findings.residual_db), 'as they are'),
    figure('Worst 100 ms', decibels(worst), worst > FLOOR_DB ? where : 'anywhere'),
    figure('Peak error', decibels(findings.peak_error_dbfs, 'dBFS'), 'in any one sample'),
    figure('Level of B', `${signed(findings.gain_db, 2)} dB`,
      findings.related ? polarity : 'by RMS'),
    figure('Delay of B', counted(delay, 'frame').replace('-', '−'), delay ? lag : inStep),
    figure('Once matched', decibels(findings.matched_residual_db),
      findings.matched_residual_db > FLOOR_DB ? matched : 'they cancel exactly'),
  ];
}

function drawGauge() {
  const place = db => `${100 * clamp((db - GAUGE.lowDb) / (GAUGE.highDb - GAUGE.lowDb), 0, 1)}%`;
  const placed = (element, db) => {
    element.style.left = place(db);
    return element;
  };
  byId('gauge').style.setProperty('--residual', place(findings.residual_db));
  byId('gauge').append(
    ...GAUGE.marks.map(([db, meaning]) => placed(
      html('span', '', html('b', '', `${fixed(db, 0)} dB`), html('em', '', ' ', meaning)), db)),
    placed(html('i', ''), findings.residual_db));
}

export function showSummary() {
  document.title = `${findings.a.name} and ${findings.b.name} · warpfx`;
  byId('command').textContent = findings.command;
  byId('format').textContent = [
    extent(totalSeconds),
    counted(findings.channels, 'channel'),
    `${rounded(findings.rate / 1000, 6)} kHz`,
  ].join(' · ');
  byId('verdict').textContent = findings.verdict.replace(/ -(?=\d)/g, ' −');
  byId('sides').append(describeSide('a'), describeSide('b'));
  byId('figures').append(...listFigures());
  drawGauge();

  byId('channels').open = findings.channels <= 8;
  fillTable(byId('channel-table'), [
    ['Channel', 'Residual', 'Peak error'],
    ...findings.per_channel.map((channel, index) =>
      [index + 1, decibels(channel.residual_db), decibels(channel.peak_error_dbfs, 'dBFS')]),
  ]);
}
