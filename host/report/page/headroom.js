// Whether a chain can clip, and what cures that.
import {FLOOR_DB, findings} from './data.js';
import {byId, figure, fillTable, html} from './dom.js';
import {counted, duration, gainText, hertz, rounded} from './format.js';

const {headroom} = findings;

export const peakFrequency = ({peak_db: db, peak_hz: hz}) => (db > FLOOR_DB ? hertz(hz) : '');

function verdict() {
  const {peak_db: db, peak_cure: cure, worst_case_cure: worstCure, quiet_only: quiet} = headroom;
  if (db <= FLOOR_DB) return 'The chain is silent.';
  if (quiet.length) return `The response to quiet sound peaks at ${gainText(db)}.`;
  if (cure) return `A tone gains up to ${rounded(db)} dB, so loud sound can clip.`;
  return worstCure ? 'No tone can clip, though a sharp transient can.' : 'No sound can clip.';
}

function headroomFigure(name, db, note, cure) {
  const shown = figure(name, gainText(db, 2), note);
  if (cure) {
    shown.classList.add('over');
    shown.append(html('dd', '', html('code', '', cure)));
  }
  return shown;
}

export function showHeadroom() {
  const chain = findings.chain.join(' ') || 'An empty chain';
  document.title = `${chain} · warpfx`;
  byId('command').textContent = 'check';
  byId('format').textContent = [
    counted(findings.inputs, 'input'),
    counted(headroom.outputs.length, 'output'),
    `${rounded(findings.rate / 1000, 6)} kHz`,
  ].join(' · ');
  byId('verdict').textContent = verdict();
  byId('chain').append(html('bdi', '', chain));
  byId('figures').append(
    headroomFigure('Peak of the response', headroom.peak_db,
      `at ${hertz(headroom.peak_hz)}, on output ${headroom.peak_output}`, headroom.peak_cure),
    headroomFigure('Worst case', headroom.worst_case_db,
      `for any sound, on output ${headroom.worst_case_output}`, headroom.worst_case_cure),
    figure('Latency', duration(findings.latency_frames / findings.rate),
      counted(findings.latency_frames, 'frame')));

  byId('caveat').hidden = !headroom.quiet_only.length;
  byId('caveat').append('Linear only for quiet sound: ',
    html('b', '', headroom.quiet_only.join(', ')),
    '. The plots and figures hold below the threshold. To spare a limiter, put the gain first.');

  byId('channels').open = headroom.outputs.length <= 8;
  fillTable(byId('channel-table'), [
    ['Output', 'Peak', 'At', 'Worst case'],
    ...headroom.outputs.map((output, index) => [index + 1, gainText(output.peak_db, 2),
      peakFrequency(output), gainText(output.worst_case_db, 2)]),
  ]);
}
