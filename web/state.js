// All that the user has chosen. It lives in the address, and the page is drawn from it alone.

const DEFAULT_STATE = {
  event: -1,
  search: '',
  invert: false,
  merge: true,
  fold: false,
  colour: '',
  time: '',
  thread: -1,
  group: -1,
  from: -1,
  to: -1,
  close: false,
  stretch: -1,
  site: -1,
  focus: -1,
  hide: '',
  zoom: '',
  sort: '',
  reverse: false,
  tab: '',
  list: '',
};

/** @typedef {typeof DEFAULT_STATE} State */

export class Address {
  /** @param {Partial<State>} opening @param {() => void} draw */
  constructor(opening, draw) {
    this.defaults = {...DEFAULT_STATE, ...opening};
    this.draw = draw;
    this.state = this.read();
    this.lastChange = '';
    window.onpopstate = window.onhashchange = () => {
      this.state = this.read();
      this.lastChange = '';
      draw();
    };
  }

  /** @returns {State} */
  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    /** @type {Record<string, unknown>} */
    const state = {...this.defaults};

    for (const [key, text] of given) {
      if (typeof state[key] === 'string') state[key] = text;
      if (typeof state[key] === 'boolean') state[key] = text === 'true';
      if (typeof state[key] === 'number' && /^-?\d+$/.test(text)) state[key] = Number(text);
    }
    return /** @type {State} */ (state);
  }

  /** Each change is a step for Back, but the letters of one search are one. */
  change(/** @type {Partial<State>} */ changes) {
    const keys = Object.keys(changes).join(), given = new URLSearchParams();

    this.state = {...this.state, ...changes};
    for (const [key, value] of Object.entries(this.state))
      if (value !== this.defaults[/** @type {keyof State} */ (key)]) given.set(key, String(value));
    if (keys === 'search' && this.lastChange === keys)
      history.replaceState(null, '', `#${given}`);
    else if (String(given) !== location.hash.slice(1))
      history.pushState(null, '', `#${given}`);
    this.lastChange = keys;
    this.draw();
  }
}
