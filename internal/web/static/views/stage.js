// What a staged run would change, as linde diff shows it.
import { newest } from '../api.js';
import { fill, h } from '../dom.js';
import { count, empty, heading, notice, shortPath, tag } from '../parts.js';

const maxRows = 1000;
const maxOpen = 20;
const tones = { added: 'good', removed: 'bad', changed: 'warn' };
const lineTones = { '+': '.good', '-': '.bad', '@': '.plain' };

const row = (...content) => h('li', { tabindex: '-1', 'data-item': true }, content);

const section = (title, items, draw) => items?.length > 0 && [
  h('h2.section', title),
  h('ul.card', items.slice(0, maxRows).map(draw),
    items.length > maxRows && h('li.muted', `and ${items.length - maxRows} more, which `, h('code', 'linde diff'), ' lists')),
];

const warning = w => row(tag(w.kind, 'bad'), ' ', h('code', w.name), h('p', w.text));

const ref = r => row(tag(!r.from ? 'new' : !r.to ? 'deleted' : 'moved'), ' ', h('code', r.name), ' ',
  h('code.muted', [r.from, r.to].filter(Boolean).join(' → ')));

const commit = c => row(h('code.muted', c.id), ' ', h('code', c.subject));

const ignored = s => row(h('code', s.name), h('span.muted', ` ${count(s.written, 'file')} written (${count(s.bytes, 'byte')}), ${s.removed} removed`));

const patch = lines => h('div.patch', lines.map(line => h('pre' + (lineTones[line[0]] ?? ''), line.replaceAll('\t', '    '))));

function file(f, i) {
  const title = [tag(f.status, tones[f.status]), ' ', f.from && [h('code', f.from), ' → '], h('code', f.name), f.note && h('span.muted', ' ', f.note)];
  if (!f.patch) return row(title);
  // A patch is drawn only once it is opened.
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(patch(f.patch));
  return row(h('details', { open: i < maxOpen, ontoggle }, h('summary', title)));
}

function report(r) {
  const sections = [
    section('Look at these first', r.warnings, warning),
    section('Refs', r.refs, ref),
    section('New commits', r.commits, commit),
    section('Files', r.files, file),
    section('Ignored by git', r.ignored, ignored),
    r.git_files > 0 && h('p.muted.lead', count(r.git_files, 'file'), " in git's own folder"),
  ];
  return sections.some(Boolean) ? sections
    : empty('Nothing is staged', h('code', 'linde run --stage'), ' keeps the changes to ', h('code', shortPath(r.workspace)), ' here.');
}

function mount(root) {
  const ask = newest();
  async function load() {
    const answer = await ask('stage');
    if (!answer) return;
    fill(root, h('div.column.wide.stage',
      heading('Stage', 'None of this has reached the workspace. Keep it with ', h('code', 'linde apply'), ', or drop it with ', h('code', 'linde discard'), '.'),
      h('p', h('button', { 'data-key': 'again', onclick: load }, 'Look again')),
      notice(answer.problem), answer.value && report(answer.value)));
  }
  load();
  return { update() {} };
}

export default { name: 'stage', title: 'Stage', mount };
