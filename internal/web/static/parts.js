// Small pieces that several views share.
import { h } from './dom.js';

let home = '';

export function setHome(path) { home = path; }

export const shortPath = path => home && path.startsWith(home + '/') ? '~' + path.slice(home.length) : path;

export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

export const clock = time => new Date(time).toLocaleTimeString([], { hourCycle: 'h23', timeStyle: 'medium' });

export const day = time => new Date(time).toLocaleDateString([], { dateStyle: 'medium' });

export const moment = time => h('time', { datetime: time }, [day(time) !== day(Date.now()) && day(time), clock(time)]
  .filter(Boolean).join(' ').replace(/\s/g, ' '));

const tones = {
  allowed: 'good', blocked: 'bad', failed: 'warn', irreversible: 'bad', remote: 'warn', opaque: 'warn',
};

export const tag = (text, tone = tones[text] ?? 'plain') => h(`span.tag.${tone}`, text);

export const place = ({ layer, file, line }) => file ? `${shortPath(file)}:${line}` : layer;

export const rule = r => [h('code', r.text), h('span.muted', ' · ', place(r))];

// facts lists [label, value] pairs, less those with no value.
export const facts = pairs => h('dl.facts', pairs.map(([label, value]) => value && [h('dt', label), h('dd', value)]));

export const empty = (title, ...text) => h('div.empty', h('h2', title), h('p', text));

export const notice = problem => problem && h('div.notice.bad', { role: 'alert' },
  problem.error.split('\n').map(line => h('p', line)), problem.hint && h('p.muted', problem.hint));

export const heading = (title, ...text) => h('div.heading', h('h1', title), h('p.muted', text));
