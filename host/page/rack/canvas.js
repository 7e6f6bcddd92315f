// Drawing at the screen's own resolution, in the theme's colours.

// Clears a canvas, and gives what is needed to draw on it in CSS pixels.
export function surfaceOf(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas;
  const scale = window.devicePixelRatio;
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  const pen = canvas.getContext('2d'), style = getComputedStyle(canvas);
  pen.scale(scale, scale);
  pen.lineJoin = 'round';
  pen.font = `11px ${style.fontFamily}`;
  return {pen, width, height, colour: name => style.getPropertyValue(`--${name}`).trim()};
}

function trace(pen, points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
}

export function stroke(pen, points, colour, width = 1) {
  trace(pen, points);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

// Fills between the points and the level `base`, towards which it fades.
export function shade(pen, points, base, colour, opacity) {
  if (!points.length) return;
  const fade = pen.createLinearGradient(0, 0, 0, base);
  fade.addColorStop(0, colour);
  fade.addColorStop(1, `${colour}26`);
  trace(pen, [[points[0][0], base], ...points, [points[points.length - 1][0], base]]);
  pen.fillStyle = fade;
  pen.globalAlpha = opacity;
  pen.fill();
  pen.globalAlpha = 1;
}

export function label(pen, text, x, y, colour, align = 'left') {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

// Spectra and curves run from 20 Hz to 20 kHz. This gives a frequency's place, from 0 to 1.
export const placeOf = hz => Math.log10(hz / 20) / 3;

// The last few values, oldest first.
export class History extends Array {
  add(value, most) {
    this.push(value);
    if (this.length > most) this.shift();
  }

  // The newest is at the right edge.
  points(most, left, right, yOf) {
    return Array.from(this, (value, i) =>
      [right - (this.length - 1 - i) / (most - 1) * (right - left), yOf(value)]);
  }
}
