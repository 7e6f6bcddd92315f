// The connection to warpfx: the latest message of each kind, and requests with their replies.

import {byId} from './dom.js';
import {notify} from './notices.js';

const RETRY_MS = 1000;

export const latest = {catalog: null, chain: null, status: null, values: {}, curves: new Map()};

const listeners = new Map();
const waiting = new Map();
let socket, requests = 0;

export function on(type, listener) {
  listeners.set(type, [...listeners.get(type) ?? [], listener]);
}

function receive(message) {
  if (message.type === 'reply') {
    waiting.get(message.request)?.(message);
    waiting.delete(message.request);
  } else if (message.type === 'values') {
    Object.assign(latest.values, message.values);
  } else if (message.type === 'curve') {
    latest.curves.set(message.id, message.db);
  } else {
    latest[message.type] = message;
  }
  for (const listener of listeners.get(message.type) ?? []) listener(message);
}

function showOnline(online) {
  byId('offline').hidden = online;
  for (const part of document.querySelectorAll('header, main')) part.inert = !online;
}

const UNANSWERED = {ok: false, error: 'warpfx did not answer, so this may not have been done'};

export function connect() {
  const address = new URL('socket', location.href);
  address.protocol = address.protocol.replace('http', 'ws');
  socket = new WebSocket(address);
  socket.onopen = () => showOnline(true);
  socket.onmessage = event => receive(JSON.parse(event.data));
  socket.onclose = () => {
    showOnline(false);
    for (const resolve of waiting.values()) resolve(UNANSWERED);
    waiting.clear();
    setTimeout(connect, RETRY_MS);
  };
}

export function request(action, details = {}) {
  if (socket.readyState !== WebSocket.OPEN) return Promise.resolve(UNANSWERED);
  socket.send(JSON.stringify({request: ++requests, do: action, ...details}));
  return new Promise(resolve => waiting.set(requests, resolve));
}

// A request whose refusal is shown.
export async function command(action, details) {
  const reply = await request(action, details);
  if (!reply.ok) notify(reply.error);
  return reply;
}
