// Put into a report by the tests: it presses buttons, records the speakers and reads the plots.
/* global rig */

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const plotOf = title => document.querySelector(`.plot[aria-label^="${title}:"]`);
const ticksOf = plot => ['x', 'y'].map(
  axis => all(`.${axis}-tick`, plot).map(tick => [tick.getAttribute(axis), tick.textContent]));

const drawAtRandom = crypto.getRandomValues.bind(crypto);
crypto.getRandomValues = bytes =>
  (rig.draws.length ? bytes.fill(rig.draws.shift()) : drawAtRandom(bytes));

// Until hear() is called, time stands still.
let recording = {seconds: 0.01, onCreate() {}};
window.AudioContext = function ({sampleRate}) {
  const context = new OfflineAudioContext(2, recording.seconds * sampleRate, sampleRate);
  context.resume = () => {};
  recording.onCreate(context);
  return context;
};

function base64Of(buffer) {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([buffer.getChannelData(0), buffer.getChannelData(1)]));
  return new Promise(resolve => (reader.onload = () => resolve(reader.result.split(',')[1])));
}

window.rig = {
  all,
  draws: [],

  act(action) {
    if (action === 'boost') {
      const slider = document.getElementById('boost');
      slider.value = slider.max;
      slider.dispatchEvent(new Event('input'));
    } else if (/^[#[]./.test(action)) {
      document.querySelector(action).click();
    } else {
      document.body.dispatchEvent(new KeyboardEvent('keydown', {key: action, bubbles: true}));
    }
  },

  async hear(seconds, [[, first], ...later]) {
    let context;
    recording = {seconds, onCreate: created => (context = created)};
    first.forEach(rig.act);
    for (const [time, actions] of later) {
      context.suspend(time).then(() => {
        actions.forEach(rig.act);
        OfflineAudioContext.prototype.resume.call(context);
      });
    }
    return base64Of(await context.startRendering());
  },

  // All that the page shows, with what its controls hold outside their attributes.
  snapshot: () => [
    document.title,
    document.querySelector('main').outerHTML,
    document.activeElement.outerHTML,
    all('input, select, progress').map(control => control.value),
    all('canvas').map(canvas => canvas.toDataURL()),
  ],

  curve(title, selector) {
    const plot = plotOf(title);
    return [...ticksOf(plot), plot.querySelector(selector).getAttribute('d')];
  },

  // Of several equally bright cells, the middle one.
  brightest(title) {
    const plot = plotOf(title);
    const canvas = plot.querySelector('canvas');
    const {width, height, clientWidth, clientHeight} = canvas;
    const {data} = canvas.getContext('2d').getImageData(0, 0, width, height);
    const light = Array.from({length: width * height},
      (_, cell) => data[4 * cell] + data[4 * cell + 1] + data[4 * cell + 2]);
    const most = light.reduce((a, b) => Math.max(a, b));
    const cells = [...light.keys()].filter(cell => light[cell] === most);
    const cell = cells[cells.length >> 1];
    const scale = plot.nextElementSibling;
    return [
      ...ticksOf(plot),
      (cell % width + 0.5) / width * clientWidth,
      (Math.floor(cell / width) + 0.5) / height * clientHeight,
      [...data.subarray(4 * cell, 4 * cell + 3)],
      scale.querySelector('i').style.background,
      all('span', scale).map(label => label.textContent),
    ];
  },
};
