// The control page. warpfx holds all of the state, and the page shows what it is sent.

import {startChain} from './chain.js';
import {startLearning} from './learn.js';
import {startMeters} from './meter.js';
import {notify} from './notices.js';
import {startPresets} from './presets.js';
import {connect, on} from './socket.js';
import {startSpectrum} from './spectrum.js';
import {startTiming} from './timing.js';
import {startTransport} from './transport.js';

startPresets();
startTransport();
startLearning();
startChain();
startMeters();
startSpectrum();
startTiming();
on('notice', ({text, severity}) => notify(text, severity));
connect();
