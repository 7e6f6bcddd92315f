// Fills the page of a chain's response, from the top down.
import {showHeadroom} from './headroom.js';
import {showOutputs, showRouting, showSums} from './outputs.js';

showHeadroom();
showSums();
showRouting();
showOutputs();
