// The ten questions, answered on request.
import { post } from '../api.js';
import { fill, h } from '../dom.js';
import { facts, heading, moment, notice, shortPath, tag } from '../parts.js';

const tones = { pass: 'good', fail: 'bad', inconclusive: 'warn' };
const result = ({ result }) => tag(result, tones[result]);

// These outlast the view, so that a look at another one does not lose the answer.
let report, problem, running = false, draw;

async function run() {
  if (running) return;
  running = true;
  draw();
  ({ value: report, problem } = await post('gate'));
  running = false;
  draw();
}

const check = c => h('div.gate-check', h('p', result(c), ' ', c.claim), facts([
  ['Seen', c.evidence], ['Control', c.control], ['Remedy', c.remedy], ['Receipts', c.receipts && h('code', c.receipts.join(' '))],
]));

const question = q => h('li', h('details', { open: q.result !== 'pass' },
  h('summary', { 'data-item': true }, result(q), ` ${q.number}. ${q.question}`), q.checks.map(check)));

function summary() {
  if (!report) return h('div', h('h2', 'Not run yet'), h('p', 'The probes use dummy files, secrets and servers, and touch none of your data.'));
  const passed = report.questions.filter(q => q.result === 'pass').length;
  return h('div', h('h2', `${passed} of ${report.questions.length} pass`), h('p', report.caveat),
    h('p.muted', h('code', shortPath(report.workspace)), `, ${report.sandbox} sandbox, at `, moment(report.time)));
}

function mount(root) {
  draw = () => fill(root, h('div.column',
    heading('Gate', 'Ten questions about this machine, repository and policy, answered by experiment, as by ', h('code', 'linde gate'), '.'),
    h(`div.notice.spread.${tones[report?.result] ?? 'plain'}`, summary(),
      h('button.check', { 'data-key': 'gate-run', onclick: run }, running ? 'Running…' : 'Run the gate')),
    notice(problem),
    report && h('ul.card', report.questions.map(question))));
  draw();
  return { update() {} };
}

export default { name: 'gate', title: 'Gate', mount };
