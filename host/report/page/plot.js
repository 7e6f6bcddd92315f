// A plot with labelled axes that fits its width, and reads out values under the pointer.
import {clamp} from './data.js';
import {html, setAttributes, svg} from './dom.js';

const MARGIN = {left: 56, right: 8, top: 8, bottom: 36};
const TICK_SPACING = {x: 52, y: 22};
const KEY_STEP = 0.01;

const pathThrough = points =>
  `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join('L')}`;

// What `draw` gets: shapes from points in the axes' own units.
function createPen(x, y, width, height) {
  const toX = value => x.place(value) * width;
  const toY = value => (1 - clamp(y.place(value), -1, 2)) * height;
  const shape = (className, points, close) => svg('path', {
    class: className,
    d: pathThrough(points.map(point => [toX(point[0]), toY(point[1])])) + close,
  });
  return {
    width, height, toX, toY,
    line: (className, points) => shape(`line ${className}`, points, ''),
    area: (className, points) => shape(`area ${className}`, points, 'Z'),
  };
}

function drawAxes(x, y, {width, height, toX, toY}, bare) {
  const text = (className, anchor, at, content) =>
    svg('text', {class: className, 'text-anchor': anchor, ...at}, content);
  const grid = d => svg('path', {class: 'grid', d});
  const parts = [];
  for (const {value, label} of x.ticks(width / TICK_SPACING.x)) {
    parts.push(grid(`M${toX(value)} 0v${height}`));
    if (!bare) parts.push(text('x-tick', 'middle', {x: toX(value), y: height + 15}, label));
  }
  for (const {value, label} of y.ticks(height / TICK_SPACING.y)) {
    parts.push(grid(`M0 ${toY(value)}h${width}`),
      text('y-tick', 'end', {x: -6, y: toY(value), dy: '.35em'}, label));
  }
  if (!bare) parts.push(text('x-title', 'middle', {x: width / 2, y: height + 32}, x.title));
  const sideways = {transform: `translate(${5 - MARGIN.left} ${height / 2}) rotate(-90)`};
  return [...parts, text('y-title', 'middle', sideways, y.title)];
}

// The shares of the plotted area that lie left of a pointer, and under it.
export function pointerShares(frame, event) {
  const box = frame.getBoundingClientRect();
  const across = (event.clientX - box.left - MARGIN.left) / areaWidth(frame);
  const down = (event.clientY - box.top - MARGIN.top) / Number(frame.dataset.height);
  return [clamp(across, 0, 1), clamp(1 - down, 0, 1)];
}

function areaWidth(frame) {
  return Math.max(frame.clientWidth - MARGIN.left - MARGIN.right, TICK_SPACING.x);
}

function addReadout(frame, cursor, {x, y, height, read}) {
  const box = html('output', 'readout');
  let shares = [0.5, 0.5];
  const show = next => {
    shares = next.map(share => clamp(share, 0, 1));
    const at = shares[0] * areaWidth(frame);
    const level = read.length > 1 ? `M0 ${(1 - shares[1]) * height}h${areaWidth(frame)}` : '';
    setAttributes(cursor, {d: `M${at} 0v${height}${level}`});
    box.textContent = read(x.valueAt(shares[0]), y.valueAt(shares[1])).join('\n');
    box.style.left = `${MARGIN.left + at}px`;
    box.style.translate = shares[0] < 0.4 ? '10px' : 'calc(-100% - 10px)';
    if (!box.isConnected) frame.append(box);
  };
  const hide = () => {
    cursor.removeAttribute('d');
    box.remove();
  };
  const moves = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1]};
  frame.tabIndex = 0;
  frame.addEventListener('pointermove', event => show(pointerShares(frame, event)));
  frame.addEventListener('keydown', event => {
    if (!moves[event.key]) return;
    event.preventDefault();
    show(shares.map((share, axis) => share + KEY_STEP * moves[event.key][axis]));
  });
  frame.addEventListener('pointerleave', hide);
  frame.addEventListener('blur', hide);
}

// `draw(pen)` returns shapes, and `read(x)` or `read(x, y)` lines of text. An `image` lies behind
// them. A `bare` plot shares the time axis of the one below.
export function addPlot(host, plot) {
  const {title, x, y, height, draw = () => [], image, bare} = plot;
  const whole = MARGIN.top + height + (bare ? MARGIN.top : MARGIN.bottom);
  const picture = svg('svg', {width: '100%', height: whole, 'aria-hidden': true});
  const cursor = svg('path', {class: 'cursor'});
  const frame = html('div', 'plot', ...(image ? [image] : []), picture);
  setAttributes(frame, {
    role: 'group', 'aria-label': `${title}: ${y.title} by ${x.title}`, 'data-height': height,
  });
  host.append(frame);

  new ResizeObserver(() => {
    const width = areaWidth(frame);
    const pen = createPen(x, y, width, height);
    picture.replaceChildren(svg('g', {transform: `translate(${MARGIN.left} ${MARGIN.top})`},
      ...drawAxes(x, y, pen, bare), svg('svg', {width, height}, ...draw(pen)), cursor));
    if (image) {
      image.style.cssText =
        `left: ${MARGIN.left}px; top: ${MARGIN.top}px; width: ${width}px; height: ${height}px`;
    }
  }).observe(frame);
  if (plot.read) addReadout(frame, cursor, plot);
  return frame;
}

// The value that lies a share of the way through an array.
export const valueNear = (values, share) =>
  values[clamp(Math.floor(share * values.length), 0, values.length - 1)];
