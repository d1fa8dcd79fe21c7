// What the colours of boxes mean. The style sheet picks a lightness that suits the theme.

/**
 * @typedef {[hue: number, saturation: number]} Tint
 * @typedef {{of: (site: import('./layout.js').Site, index: number) => Tint,
 *     legend: [string, Tint][], describe?: (site: number) => string}} Colouring
 */

/** @type {Tint} */
const GREY = [0, 0];

/** @type {Record<string, [string, Tint]>} */
const KIND_COLOURS = {
  user: ['native', [22, 80]],
  inlined: ['inlined', [46, 80]],
  kernel: ['kernel', [205, 65]],
  jit: ['JIT', [105, 50]],
  interpreted: ['interpreted', [160, 50]],
  unnamed: ['no name', GREY],
  label: ['thread or state', [255, 45]],
};

/** @param {import('./profile.js').View} view @returns {Colouring} */
export function colourByKind(view) {
  const present = new Set(view.sites.map(({kind}) => String(kind)));

  return {
    of: (
        {kind}, index) => [KIND_COLOURS[kind][1][0] + index * 7 % 12 - 6, KIND_COLOURS[kind][1][1]],
    legend:
        Object.keys(KIND_COLOURS).filter(kind => present.has(kind)).map(kind => KIND_COLOURS[kind]),
  };
}

/** @param {import('./profile.js').View} view @returns {Colouring} */
export function colourByObject(view) {
  const hues = [22, 205, 105, 46, 255, 160, 350];
  const objects = [...new Set(view.functions.map(site => view.sites[site].object))].filter(Boolean);
  /** @type {Map<string, Tint>} */
  const tints = new Map(objects.slice(0, hues.length).map((name, i) => [name, [hues[i], 65]]));

  return {of: ({object}) => tints.get(object) ?? GREY, legend: [...tints, ['other', GREY]]};
}

/** @param {import('./layout.js').Metric} metric @returns {Colouring} */
export function colourByMetric({name, total}) {
  const estimates = new Map(total.map(each => [each[0], each]));
  const ordered = [...total].sort((a, b) => a[1] - b[1]);
  const low = ordered[0], high = ordered[ordered.length - 1];
  /** @type {(value: number) => Tint} */
  const tint = value => {
    const part = high[1] > low[1] ? (value - low[1]) / (high[1] - low[1]) : 0.5;
    return [part < 0.5 ? 210 : 15, 20 + 140 * Math.abs(part - 0.5)];
  };
  /** @type {[string, Tint][]} */
  const ends = low ? [[low[2], tint(low[1])], [high[2], tint(high[1])]] : [];

  return {
    of: (_, site) => estimates.has(site) ? tint(estimates.get(site)?.[1] ?? 0) : GREY,
    legend: [...ends, ['too few samples', GREY]],
    describe: site => `, ${name} ${estimates.get(site)?.[2] ?? 'unknown'}`,
  };
}

/**
 * @param {(site: import('./layout.js').Site) => import('./layout.js').Change|undefined} changeOf
 * @returns {Colouring}
 */
export function colourByChange(changeOf) {
  /** @type {Record<string, Tint>} */
  const tints = {more: [5, 85], less: [210, 75]};

  return {
    of: site => tints[changeOf(site)?.verdict ?? ''] ?? GREY,
    legend: [['more', tints.more], ['less', tints.less], ['noise, or not judged', GREY]],
  };
}

/** @param {Tint} tint */
export function tintStyle([hue, saturation]) {
  return `--hue:${hue};--tint:${saturation}%`;
}
