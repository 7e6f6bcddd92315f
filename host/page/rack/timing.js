// Block times against the deadline, and latency against the budget.

import {History, label, shade, stroke, surfaceOf} from './canvas.js';
import {byId, html} from './dom.js';
import {latest, on} from './socket.js';
import {formatNumber} from './taper.js';
import {clamp, write} from './widgets.js';

const KEPT = 200, HEADROOM = 1.3;

const milliseconds = ms => formatNumber(Number(ms.toFixed(2)), 'ms');

function drawBlocks(worst, mean) {
  const {pen, width, height, colour} = surfaceOf(byId('blocks'));
  const yOf = share => (1 - clamp(share / HEADROOM)) * (height - 1);
  const longest = worst.points(KEPT, 0, width, yOf);
  stroke(pen, [[0, height - 0.5], [width, height - 0.5]], colour('rule'));
  shade(pen, mean.points(KEPT, 0, width, yOf), height, colour('difference'), 0.9);
  shade(pen, longest, height, colour('difference'), 0.4);
  stroke(pen, longest, colour('difference'), 1.25);
  pen.setLineDash([4, 4]);
  stroke(pen, [[0, yOf(1)], [width, yOf(1)]], colour('late'));
  const deadlineMs = 1000 * latest.status.block / latest.status.rate;
  label(pen, `Deadline ${milliseconds(deadlineMs)}`, 0, yOf(1) - 6, colour('late'));
  label(pen, `Longest block ${milliseconds(Math.max(...worst) * deadlineMs)}`, width, yOf(1) - 6,
    colour('soft'), 'right');
}

function showLatency({added_ms: added, device_ms: device, budget_ms: budget}) {
  byId('latency').replaceChildren(html('b', '', milliseconds(added)), ' added',
    budget === null ? '' : `, of a budget of ${milliseconds(budget)}`);
  write(byId('round-trip'), `Round trip ${milliseconds(added + device)}`);
  const share = added / (budget ?? added + device) || 0;
  byId('budget').style.setProperty('--level', `${100 * share}%`);
}

export function startTiming() {
  const worst = new History(), mean = new History();
  on('status', status => {
    write(byId('format'), `${status.driver} · ${status.rate / 1000} kHz · ${status.block} frames`);
    showLatency(status);
  });
  on('meters', meters => {
    worst.add(meters.block_max, KEPT);
    mean.add(meters.block_mean, KEPT);
    if (latest.status && !document.hidden) drawBlocks(worst, mean);
    write(byId('load'), `${Math.round(100 * meters.load)}%`);
    for (const count of ['dropouts', 'late', 'clipped']) {
      write(byId(count), meters[count].toLocaleString('en'));
      byId(count).classList.toggle('bad', meters[count] > 0);
    }
  });
}
