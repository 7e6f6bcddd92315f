// Fills the page of a comparison, from the top down.
import {showBlindTest} from './abx.js';
import {showDecay} from './decay.js';
import {showSpectrograms} from './spectrograms.js';
import {showSpectrum} from './spectrum.js';
import {showSpeed} from './speed.js';
import {showSummary} from './summary.js';
import {showTransport} from './transport.js';
import {showWaveforms} from './waveforms.js';

showSummary();
showTransport();
showBlindTest();
showSpectrograms();
showSpectrum();
showDecay();
showWaveforms();
showSpeed();
