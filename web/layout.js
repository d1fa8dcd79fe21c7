// The layout of the data in the page. src/export/page writes it; only this module reads its bytes.
// Times are nanoseconds since the first sample, and kinds and states go by their names.

/**
 * @typedef {object} Weighing
 * @property {string} name
 * @property {string} measure
 * @property {?string} coreType
 * @property {number} whole the index of the weighing that this is a part of, or its own
 * @property {boolean} isTime
 * @property {boolean} hasWaits
 * @property {number[]} factors for each event, the weight of a sample and of a unit of its period
 */

/**
 * A function, an object's unnamed code, or a label: a thread's name or a state.
 * @typedef {object} Site
 * @property {string} name
 * @property {string} [wholeName]
 * @property {string} object
 * @property {'user'|'kernel'|'jit'|'interpreted'|'inlined'|'unnamed'|'label'} kind
 * @property {boolean} [isOwn] the program's own code, which waits are charged to
 */

/**
 * @typedef {object} Listing
 * @property {number} site
 * @property {?string} file
 * @property {string} [caveat]
 * @property {[place: number, line: number, offset: number][]} places a line of 0 is unknown
 * @property {[line: number, text: string][]} lines
 * @property {[offset: number, size: number, text: string][]} instructions
 */

/**
 * @typedef {[site: number, value: number, text: string]} Estimate
 * @typedef {{name: string, isDetail: boolean, whole: string, self: Estimate[], total: Estimate[]}}
 *     Metric
 */

/**
 * Down to `critical_path`, as in `why --json`.
 * @typedef {object} Wall
 * @property {string} verdict
 * @property {{kind: string, function: ?string, object: ?string, total: number, count: number,
 *     max: number, idle: boolean, woken_by: {comm: ?string, function: ?string}}[]} waits
 * @property {{comm: ?string, function: ?string, state: string, kind: ?string, object: ?string,
 *     total: number}[]} critical_path
 * @property {{thread: number, command: ?string, stretches: number[]}[]} lives see readStretches
 * @property {[start: number, length: number, thread: number][]} path
 * @property {string[]} texts
 */

/**
 * @typedef {object} Description
 * @property {string} command
 * @property {string} file
 * @property {number} nodeCount
 * @property {number} sampleCount
 * @property {number} placeCount
 * @property {number} slice the step in which samples know their time
 * @property {number} duration
 * @property {number} chosen the weighing to open on
 * @property {Weighing[]} weighings
 * @property {Site[]} sites
 * @property {{name: string, tid: number}[]} threads
 * @property {number[]} sources the event and the thread of each
 * @property {string[]} notes
 * @property {Listing[]} [listings]
 * @property {Metric[]} metrics
 * @property {string} colourBy
 * @property {Wall} [wall]
 */

/**
 * @typedef {{keys: Record<string, string>, before: number, after: number, beforeText: string,
 *     afterText: string, change: string, interval: string, verdict: ?string}} Change
 * @typedef {{inverted: boolean, comparison?: {summary: string, changes: Change[]}}} Opening
 */

export const ROOT = 0;
export const NONE = -1;

/**
 * Numbers of seven bits a byte. Returns where they end.
 * @param {string} bytes @param {number} at @param {Float64Array} fields @param {number} count
 */
function readFields(bytes, at, fields, count) {
  for (let i = 0; i < count; i++) {
    let byte = bytes.charCodeAt(at++), value = byte & 127;
    for (let scale = 128; byte & 128; scale *= 128) {
      byte = bytes.charCodeAt(at++);
      value += (byte & 127) * scale;
    }
    fields[i] = value;
  }
  return at;
}

/**
 * A node has the distance to its parent, and its site. A sample has
 * its source, node, slice, period (0: as the source's last, else one more than it is) and place.
 * @param {Description} about @param {string} base64
 */
export function readNumbers(about, base64) {
  const bytes = atob(base64), nodes = about.nodeCount, samples = about.sampleCount;
  const parent = new Int32Array(nodes), site = new Int32Array(nodes).fill(NONE);
  const source = new Int32Array(samples), stack = new Int32Array(samples);
  const slice = new Uint16Array(samples), place = new Int32Array(samples);
  const period = new Float64Array(samples), lastPeriod = new Float64Array(about.sources.length / 2);
  const sourcePeriods = lastPeriod.slice(), sourceSamples = lastPeriod.slice();
  const fields = new Float64Array(5);
  let at = 0;

  for (let node = 1; node < nodes; node++) {
    at = readFields(bytes, at, fields, 2);
    parent[node] = node - fields[0];
    site[node] = fields[1];
  }
  for (let i = 0; i < samples; i++) {
    at = readFields(bytes, at, fields, 5);
    const own = source[i] = fields[0] | 0;
    stack[i] = fields[1];
    slice[i] = fields[2];
    if (fields[3]) lastPeriod[own] = fields[3] - 1;
    sourcePeriods[own] += period[i] = lastPeriod[own];
    sourceSamples[own]++;
    place[i] = fields[4];
  }
  return {sourcePeriods, sourceSamples, parent, site, source, stack, slice, period, place};
}

/**
 * @typedef {object} Stretch
 * @property {number} thread
 * @property {number} start
 * @property {number} end
 * @property {string} state
 * @property {number} wait in Wall.waits, or NONE
 * @property {number} waker a thread, or NONE
 * @property {string} wakerName
 * @property {string} wakerFunction
 */

/** @param {Wall} wall @returns {Stretch[]} */
export function readStretches({lives, texts}) {
  const stretches = [];

  for (const {thread, stretches: numbers} of lives)
    for (let i = 0; i < numbers.length; i += 7) {
      const [start, length, state, wait, waker, name, code] = numbers.slice(i, i + 7);
      stretches.push({
        thread,
        start,
        end: start + length,
        state: texts[state],
        wait,
        waker,
        wakerName: texts[name],
        wakerFunction: texts[code],
      });
    }
  return stretches;
}
