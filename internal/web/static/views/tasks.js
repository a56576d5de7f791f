// Tasks, and the timeline of one. A search applies to both, and lives in the address.
import { newest } from '../api.js';
import { fill, h, onChange } from '../dom.js';
import { clock, count, day, empty, facts, moment, notice, rule, shortPath, tag } from '../parts.js';

const pageSize = 100;
const results = ['allowed', 'blocked', 'failed', 'inconclusive'];
const effects = ['read', 'write', 'remote', 'irreversible', 'opaque'];
const titles = { hook: 'Guarded session', mcp: 'MCP session', operator: 'Your own command' };

const title = task => task.title || titles[task.surface] || 'Task';

function address(params, changes) {
  const entries = Object.entries({ ...Object.fromEntries(params), ...changes });
  return '#tasks?' + new URLSearchParams(entries.filter(([, value]) => value));
}

function pager(params, name, page) {
  const skip = Number(params.get(name));
  const link = (text, to) => h('a.button', { href: address(params, { [name]: to }), 'data-key': text }, text);
  return (page.total > pageSize || skip > 0) && h('div.pager',
    skip > 0 && link('Newer', Math.max(0, skip - pageSize)),
    h('span.muted', `${(skip + 1).toLocaleString('en')}–${(skip + page.items.length).toLocaleString('en')} of ${page.total.toLocaleString('en')}`),
    skip + pageSize < page.total && link('Older', skip + pageSize));
}

const marks = task => [
  task.running && tag('running', 'good'), task.damage && tag('damaged', 'bad'),
  task.blocked > 0 && tag(`${task.blocked} blocked`, 'bad'), task.failed > 0 && tag(`${task.failed} failed`, 'warn'),
];

const taskLink = (params, task, current) => h('a.task',
  { href: address(params, { task: task.id, skip: 0 }), 'data-item': true, 'data-key': task.id, 'aria-current': current && 'true' },
  h('span.spread', h('strong', title(task)), task.receipts > 0 && h('span.muted', moment(task.last))),
  h('span.muted.path', shortPath(task.workspace) || task.id),
  h('span.marks', h('span.muted', task.matches < task.receipts && `${task.matches.toLocaleString('en')} of `, count(task.receipts, 'receipt')), marks(task)));

const fields = receipt => facts(Object.entries(receipt).map(([name, value]) =>
  [name, value !== null && value.length !== 0 && h('code', typeof value === 'object' ? JSON.stringify(value) : String(value))]));

function answer(r) {
  if (r.approval_ref) return 'approved';
  if (r.verdict === 'deny') return 'denied';
  return r.approval?.approver ? 'turned down' : 'needs approval';
}

// The receipts that are open, and stay so when the timeline is drawn again.
const opened = new Set();

function row({ kind, text, figures, receipt: r }) {
  const key = `${r.task_id} ${r.offset} ${r.result} ${r.resolved_target}`;
  const ontoggle = ({ target }) => {
    if (target.open) opened.add(key); else opened.delete(key);
    if (target.children.length === 1) target.append(fields(r));
  };
  return h('details.receipt', { open: opened.has(key), ontoggle },
    h('summary', { 'data-item': true, 'data-key': key },
      h('time.muted', { datetime: r.time }, clock(r.time)), h('span', tag(r.result)), h('span.muted', kind),
      h('span.what', h('code', text), figures && h('span.muted', ' ', figures.join(', ')),
        r.verdict !== 'allow' && [r.why && h('span.note', r.why), h('span.note', answer(r), ': ', rule(r.rule))])),
    opened.has(key) && fields(r));
}

function timeline(params, page) {
  const { task, items } = page;
  const newDay = i => day(items[i].receipt.time) !== day(i ? items[i - 1].receipt.time : Date.now());
  return [
    h('header',
      h('a.back', { href: address(params, { task: '', skip: 0 }) }, '← Tasks'),
      h('div.spread', h('h2', title(task), ' ', marks(task)),
        h('a', { href: '#policy?' + new URLSearchParams({ task: task.id }), 'data-key': 'policy' },
          'Policy', task.narrowed > 0 && ` (${task.narrowed} narrowed)`)),
      h('p.muted', [shortPath(task.workspace), task.surface + (task.sandbox && ` in ${task.sandbox}`), task.id].filter(Boolean).join(' · ')),
      task.damage && notice({ error: task.damage, hint: 'What follows may not be what linde wrote.' })),
    items.map((item, i) => [newDay(i) && h('h3.muted', day(item.receipt.time)), row(item)]),
    items.length === 0 && empty('No receipt matches', 'Try fewer words, or another filter.'),
    pager(params, 'skip', page),
  ];
}

function mount(root) {
  let params;
  const filter = name => event => location.replace(address(params, { [name]: event.target.value, skip: 0, from: 0 }));
  const choice = (name, values) => h('select', { name, 'aria-label': name, onchange: filter(name) },
    new Option(`Any ${name}`, ''), values.map(value => new Option(value)));
  const controls = [
    h('input', { type: 'search', name: 'q', maxlength: '250', placeholder: 'Search commands, hosts, paths and rules', 'aria-label': 'Search receipts', oninput: filter('q') }),
    choice('result', results), choice('effect', effects),
  ];
  const list = h('section.card.tasks', { 'data-list': true, 'aria-label': 'Tasks' });
  const detail = h('section.card.timeline', { 'data-list': true, 'aria-label': 'Timeline' });
  const [panes, status] = [h('div.panes', list, detail), h('div')];
  fill(root, h('h1.unseen', 'Tasks'), h('div.filters', { role: 'search' }, controls), status, panes);

  const drawList = onChange(({ page, id, omitted }) => fill(list,
    page.items.map(task => taskLink(params, task, task.id === id)), pager(params, 'from', page),
    omitted > 0 && h('p.pager.muted', count(omitted, 'older task'), ': see ', h('code', 'linde log'))));
  const drawDetail = onChange(({ value, problem }) => fill(detail, notice(problem), value && timeline(params, value)));
  const rewindList = onChange(() => list.scrollTo(0, 0));
  const rewindDetail = onChange(() => detail.scrollTo(0, 0));
  const ask = newest();
  let shown; // stays while newer tasks begin, until the search changes

  const load = onChange(async ({ record, query }) => {
    const search = controls.map(control => [control.name, params.get(control.name) ?? '']);
    const searchFrom = name => new URLSearchParams([...search, ['skip', params.get(name) ?? '']]);
    const found = await ask('tasks?' + searchFrom('from'));
    if (!found) return;
    const page = found.value ?? { items: [], total: 0 };
    const id = params.get('task') ?? (shown?.query === query && shown.id || page.items[0]?.id);
    shown = { query, id };
    const chosen = id ? await ask(`tasks/${encodeURIComponent(id)}?${searchFrom('skip')}`) : {};
    if (!chosen) return;
    const nothing = page.total === 0 && !found.problem && (search.some(([, value]) => value)
      ? empty('No receipt matches', 'Try fewer words, or another filter.')
      : empty('No tasks yet', 'Start one with ', h('code', 'linde run -- bash'), ' and it appears here.'));
    fill(status, notice(found.problem ?? (record.problem && { error: record.problem })),
      record.loading ? h('p.muted.loading', 'Still reading the record; more may follow…') : nothing);
    panes.hidden = page.total === 0;
    panes.classList.toggle('chosen', params.has('task'));
    drawList({ page, id, query, omitted: record.omitted });
    drawDetail({ ...chosen, query });
    rewindList(String(searchFrom('from')));
    rewindDetail(id + searchFrom('skip'));
  });

  function update(state, next) {
    params = next;
    for (const control of controls) {
      if (control !== document.activeElement) control.value = params.get(control.name) ?? '';
    }
    load({ record: state.record, query: String(params) });
  }

  const enter = pane => () => (pane.querySelector('[aria-current]') ?? pane.querySelector('[data-item]'))?.focus();
  return { update, keys: { h: enter(list), l: enter(detail) } };
}

export default { name: 'tasks', title: 'Tasks', mount };
