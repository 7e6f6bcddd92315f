// Warnings, which stay for a while or until they are clicked.

import {byId, html} from './dom.js';

const SHOWN_MS = 9000, MOST_SHOWN = 3;

export function notify(text, severity = 'warning') {
  const shown = [...byId('notices').children];
  if (shown.some(each => each.textContent === text)) return;
  if (shown.length === MOST_SHOWN) shown[0].remove();
  const notice = html('p', severity === 'warning' ? 'warning' : '', text);
  notice.onclick = () => notice.remove();
  setTimeout(() => notice.remove(), SHOWN_MS);
  byId('notices').append(notice);
}
