// Seeded templates. Each rule below is Jinja in which «kind» stands for another choice of that kind.
import { seeded } from "../../seeded.ts";

/** As text, since JavaScript would lose the order of the years, and that 3.0 is a float. */
export const STATE = String.raw`{
  "n": 7, "zero": 0, "neg": -12, "big": 12345678901234567890, "whole": 3.0, "half": 2.5, "small": 0.000012345,
  "score": 0.8567, "ok": true, "nil": null, "empty": "", "digits": " 42 ", "hex": "0xFF", "path": "docs/stories/1.2.login.md",
  "title": "fix the parser's off-by-one bug (draft) [v2]", "word": "Café Ünï straße 😀!", "html": "<p a='1'>R&amp;D &copy; <!-- x --> <b>\"b\"</b></p>",
  "text": "first line\r\n  second\tline  \n\nfourth -- well-known line\u2028last\n", "json": "{\"b\": [1, 2.0], \"10\": null, \"2\": \"x\"}",
  "long": "The quick brown fox jumps over the lazy dog again and again, and so-called supercalifragilistic words--too. It goes on.",
  "nums": [3, 1, 10, 2, 1.5], "tags": ["ui", "API", "db", "api"], "none": [], "pairs": [["b", 2], ["a", 1]],
  "years": {"2024": "new", "1999": "old"}, "counts": {"b": 2, "A": 5, "c": 1}, "cfg": {"debug": false, "Owner": null, "deep": {"x": [1, {"y": "é"}]}},
  "tasks": [{"id": "t1", "kind": "bug", "done": true, "cost": 3, "who": {"name": "x"}}, {"id": "t2", "kind": "Doc", "done": false, "cost": 1.5}, {"id": "t3", "kind": "BUG", "done": false, "cost": 8}]
}`;

const lines = (text) => text.trim().split(/\s*(?:\n| ¦ )\s*/);
const words = (text) => text.split(" ");
const pieces = (text) => text.split("¦");

const LEAVES = {
  small: words("0 1 2 3 4 5 -1 -2 -3"),
  size: words("1 2 3 5 8 13 20 30 56"),
  flag: words("true false True False"),
  int: words("0 1 2 7 -3 10 255 1_000 0x1f 1234567 state.n state.zero state.neg state.big state.ok"),
  float: words(
    "0.5 1.5 2.675 0.125 1.0 -0.0 1e16 1.5e-7 1e22 99.995 0.1 state.whole state.half state.small state.score",
  ),
  part: ["''", "' '", "'a'", "'/'", "'.'", "'line'", "'é'", "'😀'", String.raw`'\n'`, "'-'", "'the'", "'ab'", "'aa'"],
  text: [
    ...words("empty digits hex path title word html text json long").map((key) => `state.${key}`),
    ...pieces(
      String.raw`''¦'a' "b"¦"it's"¦'"q" \'r\''¦'\t\x00\u00e9\101\d\\'¦'1_0'¦'-4.7e1'¦'inf'¦'0b11'¦'+7'¦'aaa'¦'Hello World'¦'UP 1'¦'--x--'¦'}} %}'`,
    ),
  ],
  texts: ["state.tags", "state.none", "['b', 'A', 'a',]", "('x', 'y')"],
  numbers: ["state.nums", "[]", "[2, 2.0, true]", "range(5)", "range(9, 0, -4)", "(4,)"],
  records: ["state.tasks"],
  dict: [
    "state.years",
    "state.counts",
    "state.cfg",
    "state.cfg.deep",
    "{}",
    "{1: 'a', 2.5: none, 'k': (1, 2)}",
    "state.tasks[0]",
  ],
  bool: ["true", "false"],
  any: ["none", "state.nil", "state.pairs", "()", "state.absent", "state.cfg.absent"],
  field: ["'id'", "'kind'", "'done'", "'cost'"],
  compare: words("== != < <= > >="),
  operator: words("+ - * / // %"),
  test: words(
    "odd even defined undefined none boolean false true integer float lower upper string mapping number sequence iterable callable escaped",
  ),
  comparing: words("eq equalto ne lt lessthan le gt greaterthan ge == != < <= > >="),
  question: words(
    "isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle isupper",
  ),
  casing: words("capitalize casefold lower upper title swapcase strip lstrip rstrip expandtabs"),
  plainFilter: words(
    "capitalize lower upper title trim string e escape forceescape safe striptags urlencode reverse indent wordwrap truncate center pprint",
  ),
  flags: pieces("¦¦¦-¦+¦ ¦0¦#¦+0¦-#¦#0"),
  width: pieces("¦¦3¦8¦12"),
  precision: pieces("¦¦.0¦.1¦.2¦.5¦.17"),
  align: pieces("¦¦¦<¦>¦^¦=¦*^¦0>¦0=¦é<"),
  sign: pieces("¦¦¦+¦ ¦-"),
  options: pieces("¦¦¦#¦0¦#0"),
  grouping: pieces("¦¦,¦_"),
  floatType: words("e E f F g G"),
  space: pieces("¦ ¦\n¦  \n  ¦\r\n"),
  control: pieces("¦¦-¦+"),
  minus: pieces("¦-"),
  block: ["x", " a }} b #} ", "{{ «any» }}"],
  loop: words(
    "index index0 revindex revindex0 first last length depth depth0 previtem|default('-') nextitem|default('-') cycle(1,2,3) changed(x)",
  ),
};

const RULES = {
  int: lines(`
    («int» + «int») ¦ («int» * «small») ¦ («int» // «int») ¦ («int» % «int») ¦ («int» ** 2) ¦ (-«int») ¦ («int»|abs)
    («any»|int) ¦ («text»|int(-1, 16)) ¦ («text»|int(base=0)) ¦ («int»|round(«small»)) ¦ («text»|wordcount) ¦ («text»|length)
    («list»|list|count) ¦ «text».find(«part») ¦ «text».rfind(«part», «small») ¦ «text».count(«part», «small», «size»)
    «text».index(«part», «small», «small») ¦ «text».rindex(«part») ¦ («texts»|list).index('db') ¦ («numbers»|list).count(«small»)
    «int».bit_length()`),
  float: lines(`
    («number» «operator» «float») ¦ («int» / «int») ¦ («float» ** «small») ¦ («float»|round) ¦ («float»|round(«small»)) ¦ (+«float»)
    («number»|round(«small», 'floor')) ¦ («number»|round(method='ceil')) ¦ («any»|float) ¦ («float»|abs) ¦ ((«number»|abs) ** «float»)
    («numbers»|sum) ¦ («records»|sum('cost', «number»)) ¦ («numbers»|max) ¦ («numbers»|min)
    («number» «operator» «number» «operator» «number» «operator» «number»)`),
  text: lines(`
    («text»|«plainFilter») ¦ («text»|«plainFilter») ¦ «text».«casing»() ¦ («any»|string) ¦ («any»|upper) ¦ («any»|pprint)
    («any» ~ «any») ¦ («text» + «text») ¦ («text» * «small») ¦ «text»[«small»:] ¦ «text»[«small»:«size»] ¦ «text»[«small»:«small»:«small»]
    («text»|center(«size»)) ¦ («text»|trim(«part»)) ¦ («text»|replace(«part», «part»)) ¦ («text»|replace(«part», «any», count=«small»))
    («text»|indent(«small», «flag», «flag»)) ¦ («text»|indent(width='> ', first=«flag»)) ¦ («text»|truncate(«size»))
    («text»|truncate(«size», «flag», «part», «size» - 1)) ¦ («text»|wordwrap(«size»)) ¦ («text»|wordwrap(«size», «flag», '|', «flag»))
    «text».center(«size», '*') ¦ «text».ljust(«size») ¦ «text».rjust(«size», «part») ¦ «text».zfill(«size») ¦ «text».expandtabs(«small»)
    «text».strip(«part») ¦ «text».lstrip(«text») ¦ «text».rstrip(«text») ¦ «text».removeprefix(«part») ¦ «text».removesuffix(«part»)
    «text».replace(«part», «part», «small») ¦ «part».join(«texts») ¦ «text».translate(''.maketrans('ae', 'é.', 'o '))
    («list»|join) ¦ («list»|join(«part»)) ¦ («records»|join(', ', attribute=«field»)) ¦ («texts»|max) ¦ («texts»|min(«flag»))
    («any»|tojson) ¦ («any»|tojson(«small»)) ¦ («any»|json) ¦ («dict»|urlencode) ¦ («any»|urlencode) ¦ («dict»|xmlattr(«flag»)) ¦ («number»|filesizeformat(«flag»))
    ('%«flags»«width»«precision»«floatType»' % «number») ¦ ('%«flags»«width»«precision»d|%«flags»«width»x' % («number», «int»))
    ('%«flags»«width»«precision»s %r %a 5%%'|format(«any», «any», «text»)) ¦ ('%s' % «any») ¦ ('%(b)s %(c)«flags»«width»o' % state.counts)
    ('%(k)s'|format(k=«any»)) ¦ ('%*.*f%c' % («small», 2, «number», 233))
    '{:«align»«sign»«options»«width»«grouping»«precision»«floatType»}'.format(«number») ¦ '{:«align»«sign»«width»«grouping»«precision»%}'.format(«number»)
    '{:«align»«sign»«options»«width»«grouping»«precision»}'.format(«number») ¦ '{0:«align»«sign»«options»«width»«grouping»d} {0:«options»«width»_X} {0:#b}'.format(«int»)
    '{:«align»«width»«precision»}'.format(«text») ¦ '{{{}}} {k!r:>{w}}'.format(«any», k=«any», w=«size») ¦ '{0[0][id]} {1.b}'.format(state.tasks, state.counts)
    '{b}'.format_map(state.counts) ¦ '{}{}{c}'.format(*«texts», **state.counts)`),
  texts: lines(`
    «text».split() ¦ «text».split(«part») ¦ «text».split(«part», «small») ¦ «text».split(maxsplit=«small») ¦ «text».rsplit(none, «small»)
    «text».rsplit(«part», «small») ¦ «text».splitlines() ¦ «text».splitlines(true) ¦ «text».partition(«part») ¦ «text».rpartition(«part»)
    («texts»|sort) ¦ («texts»|sort(«flag», «flag»)) ¦ («texts»|unique(«flag»)|list) ¦ («texts»|map('«plainFilter»')|list) ¦ («text»|list)
    («texts»|map('replace', «part», «part»)|list) ¦ («records»|map(attribute='who.name', default='-')|list) ¦ («texts»|select('in', «text»)|list)`),
  numbers: lines(`
    [«number», «number», «number»] ¦ range(«small», «size», «small») ¦ («numbers»|sort(reverse=«flag»)) ¦ («numbers»|unique|list)
    («numbers»|select('«comparing»', «number»)|list) ¦ («numbers»|reject('divisibleby', «size»)|list) ¦ («numbers»|map('round', «small»)|list)`),
  records: lines(`
    («records»|sort(attribute=«field», reverse=«flag»)) ¦ («records»|sort(false, «flag», 'kind,cost')) ¦ («records»|selectattr(«field»)|list)
    («records»|rejectattr('cost', '«comparing»', «number»)|list) ¦ («records»|selectattr('who', 'defined')|list) ¦ («records»|unique(attribute=«field»)|list)`),
  list: lines(`
    «texts» ¦ «texts» ¦ «numbers» ¦ «records» ¦ [«any», «any»] ¦ («any», «any») ¦ («list» + «list») ¦ («small» * «list») ¦ («list»|list)[«small»:«small»:«small»]
    («list»|list)[::«small»] ¦ («list»|reverse|list) ¦ («list»|batch(«small»)|list) ¦ («list»|batch(«size», «any»)|list) ¦ («list»|slice(«small», «any»)|list)
    («list»|select|list) ¦ («list»|reject('«test»')|list) ¦ («records»|groupby(«field», case_sensitive=«flag»)) ¦ («records»|groupby('who.name', 'z')|map(attribute='grouper')|list)
    «dict».keys() ¦ «dict».values() ¦ «dict».items() ¦ («dict»|items|list) ¦ («dict»|dictsort) ¦ («dict»|dictsort(«flag», 'value', «flag»)) ¦ («dict»|list) ¦ («list»|sort)`),
  dict: lines(`
    {«text»: «any», «number»: «any»} ¦ dict(«dict», z=«any») ¦ dict(state.pairs) ¦ «dict».copy() ¦ {}.fromkeys(«texts», «any») ¦ (state.json|fromjson)
    («records»|max(attribute=«field»))`),
  bool: lines(`
    («number» «compare» «number» «compare» «number») ¦ («text» «compare» «text») ¦ («list» «compare» «list») ¦ («any» == «any») ¦ («part» in «text»)
    («any» not in «list») ¦ («part» in «dict») ¦ (not «any») ¦ («some» is «test») ¦ («some» is not «test») ¦ («int» is divisibleby «size») ¦ («any» is in «list»)
    «text».«question»() ¦ «part».«question»() ¦ «text».startswith(«part», «small») ¦ «text».endswith((«part», «part»), 0, «small») ¦ («any» is sameas false)
    ('«test»' is test) ¦ ('«casing»' is filter) ¦ (not «any» == «any» and «any» or «any») ¦ «float».is_integer()`),
  any: lines(`
    «some» ¦ «some» ¦ «some» ¦ «some» ¦ («any» or «any») ¦ («any» and «any») ¦ («any» if «any» else «any») ¦ («some»|default(«any», «flag»))
    («list»|first|d('-')) ¦ («list»|list|last|d('-')) ¦ («list»|list)[«small»]|d('-') ¦ «text»[«small»]|d ¦ «dict».get(«part», «any») ¦ state.pairs.0.1
    («text»|fromjson) ¦ (state.cfg|attr('deep')) ¦ («number» + «number» ~ «number» * 2) ¦ (-«number»|abs)`),
  block: lines(`
    «block»«space»«block» ¦ «space»{{«minus» «any» «minus»}}«space» ¦ «space»{#«control» {{ note «control»#}«space»
    «space»{%«control» raw «minus»%}«space»{{ kept }}«space»{%«control» endraw «control»%}«space»
    {%«control» if «any» «control»%}«space»«block»{% elif «any» %}«block»{%«control» else %}«block»{% endif «control»%}«space»
    {% for x in «list» %}{{ loop.«loop» }}«block»{% else %}«block»{% endfor %} ¦ {% for x in «some» if x is «test» %}{{ x }}{{ loop.«loop» }}{% endfor %}
    {% for k, v in «dict».items() %}{{ k }}={{ v }}{% endfor %} ¦ {% for a, (b, c) in [(1, «list»)] %}{{ c }}{% endfor %}
    {% set v = «any» %}{% for x in «list» %}{{ v }}{% set v = x %}{{ v }}{% endfor %}{{ v }} ¦ {% if «any» %}{% set w = 1 %}{% endif %}{{ w|default(2) }}
    {% set ns = namespace(n=0) %}{% for x in «list» if ns.n < 2 %}{% set ns.n = ns.n + 1 %}{{ x }}{{ loop.«loop» }}{% endfor %}{{ ns.n }}
    {% set a, b = «any», «any» %}{{ b, a }} ¦ {% set t | «plainFilter» %}«block»{% endset %}{{ [t] }} ¦ {% filter upper | center(«size») %}«block»{% endfilter %}
    {% set a = 1 %}{% with a = «any», b = a %}{{ a }}{{ b }}{% endwith %}{{ a }}
    {% macro m(a, b=a) %}{{ a }}{{ b }}{{ varargs }}{{ kwargs }}{% endmacro %}{{ m(«any») }}{{ m(*«list», z=«any») }}
    {% macro each(items) %}{% for x in items %}<{{ caller(x) }}>{% endfor %}{% endmacro %}{% call(y) each(«list») %}{{ y }}«block»{% endcall %}
    {% for x in [«list», [«list»]] recursive %}{{ loop.«loop» }}{{ loop(x) if x is sequence and x is not string else x }}{% endfor %}
    {% set c = cycler(1, «any») %}{% set j = joiner(«part») %}{% for x in «list» %}{{ j() }}{{ c.current }}{{ c.next() }}{% endfor %}{{ c.reset() }}
    {% set g = «list»|map('string') %}{{ 'y' if g }}{{ g|first|d }}{{ g|list }}{{ g|list }}
    {% set l = «list»|list %}{{ l.append(«any») }}{{ l.insert(«small», 0) }}{{ l.extend(«text») }}{{ l.pop(«small») }}{{ l.remove(0) }}{{ l.reverse() }}{{ l }}{{ l.clear() }}{{ l }}
    {% set l = «texts»|list %}{{ l.sort(reverse=«flag») }}{{ l.copy() }}
    {% set d = dict(«dict») %}{% set k = d.keys() %}{{ d.update({1: 2}, b=«any») }}{{ d.setdefault(«part», 0) }}{{ d.pop('c', «any») }}{{ d.popitem() }}{{ d }}{{ k }}{{ d.clear() }}`),
};

const ALIASES = { number: ["«int»", "«float»"], some: words("«int» «float» «text» «text» «list» «dict» «bool»") };

export function randomTemplates(seed, count) {
  const random = seeded(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const expand = (kind, depth) => {
    if (ALIASES[kind]) return fill(pick(ALIASES[kind]), depth);
    const goesOn = RULES[kind] && (depth > 0 || !LEAVES[kind]);
    if (!LEAVES[kind] && depth <= 0) return expand(pick(["texts", "numbers", "records"]), 0);
    if (!goesOn && kind === "any" && random() < 0.8) return expand("some", 0);
    return fill(pick(goesOn ? RULES[kind] : LEAVES[kind]), depth - 1);
  };
  const fill = (rule, depth) => rule.replace(/«(\w+)»/g, (_, kind) => expand(kind, random() < 0.5 ? 0 : depth));
  const expressions = Object.entries(RULES).flatMap(([kind, rules]) => (kind === "block" ? [] : rules));
  const outermost = [...expressions.map((rule) => `{{ ${rule} }}`), ...RULES.block, ...RULES.block];
  return Array.from({ length: count }, (_, at) => fill(outermost[at % outermost.length], pick([0, 1, 2])));
}
