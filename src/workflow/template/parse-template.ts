// Jinja's statements.
import { ExpressionParser } from "./parse-expression.ts";
import { type Application, type Body, type Macro, type Statement, type Target, TemplateFault } from "./syntax.ts";
import { Tokens } from "./tokens.ts";

const OF_OTHER_FILES = ["include", "import", "from", "extends", "block"];

class TemplateParser {
  private readonly expressions: ExpressionParser;

  constructor(private readonly tokens: Tokens) {
    this.expressions = new ExpressionParser(tokens);
  }

  /** Up to the end of the template, or to a tag with one of the names in `ends`, which is left to be read. */
  statements(ends: readonly string[] = []): Body {
    const { tokens } = this;
    const body: Statement[] = [];
    for (;;) {
      const { kind, text, line } = tokens.take();
      if (kind === "end" || (text === "{%" && kind === "symbol" && tokens.sees(ends))) return body;
      if (kind === "text") body.push({ kind, text, line });
      else {
        body.push(text === "{{" ? { kind: "output", value: this.expressions.tuple(), line } : this.statement(line));
        tokens.expect(text === "{{" ? "}}" : "%}");
      }
    }
  }

  /** The rest of an opening tag, what it encloses, and the name of the tag that ends it. */
  private block(line: number, ...ends: string[]): { body: Body; end: string } {
    this.tokens.accept(":");
    this.tokens.expect("%}");
    const body = this.statements(ends);
    const end = this.tokens.accept(...ends);
    if (!end) throw new TemplateFault(`{% ${ends.at(-1)} %} is missing`, line);
    return { body, end };
  }

  private statement(line: number): Statement {
    const { tokens, expressions } = this;
    const name = tokens.name();
    switch (name) {
      case "if":
        return this.condition(line);
      case "for":
        return this.loop(line);
      case "set": {
        const target = this.targets();
        if (tokens.accept("=")) return { kind: "set", target, value: expressions.tuple(), line };
        return { kind: "capture", target, filters: this.filters([]), body: this.block(line, "endset").body, line };
      }
      case "filter": {
        const filters = this.filters([expressions.filter()]);
        return { kind: "capture", target: undefined, filters, body: this.block(line, "endfilter").body, line };
      }
      case "with":
        return this.withBlock(line);
      case "macro":
        return { kind: "macro", macro: this.macro(tokens.name(), this.parameters(), line, "endmacro"), line };
      case "call": {
        const parameters = tokens.sees(["("]) ? this.parameters() : [];
        const call = expressions.expression();
        if (call.kind !== "call") return tokens.unexpected("the call of a macro");
        return { ...call, caller: this.macro("caller", parameters, line, "endcall"), line };
      }
      case "print":
        return { kind: "output", value: expressions.expression(), line };
      default:
        if (OF_OTHER_FILES.includes(name))
          return tokens.fail(`{% ${name} %} is not supported: a template cannot refer to other files`);
        if (name === "autoescape") return tokens.fail("{% autoescape %} is not supported");
        return tokens.fail(/^(end|el)/.test(name) ? `{% ${name} %} is out of place` : `unknown tag "${name}"`);
    }
  }

  private condition(line: number): Statement {
    const test = this.expressions.tuple();
    const { body, end } = this.block(line, "elif", "elseif", "else", "endif");
    const otherwise =
      end === "endif"
        ? []
        : end === "else"
          ? this.block(line, "endif").body
          : [this.condition(this.tokens.peek().line)];
    return { kind: "if", test, body, otherwise, line };
  }

  private loop(line: number): Statement {
    const { tokens, expressions } = this;
    const target = this.targets();
    tokens.expect("in");
    const items = expressions.tuple(() => expressions.withoutChoice());
    const test = tokens.accept("if") && expressions.expression();
    const isRecursive = Boolean(tokens.accept("recursive"));
    const { body, end } = this.block(line, "else", "endfor");
    const otherwise = end === "else" ? this.block(line, "endfor").body : [];
    return { kind: "for", target, items, test, isRecursive, body, otherwise, line };
  }

  private withBlock(line: number): Statement {
    const values = [];
    for (let more = !this.tokens.sees(["%}"]); more; more = Boolean(this.tokens.accept(","))) {
      const target = this.targets();
      this.tokens.expect("=");
      values.push([target, this.expressions.expression()] as const);
    }
    return { kind: "with", values, body: this.block(line, "endwith").body, line };
  }

  private filters(filters: Application[]): Application[] {
    while (this.tokens.accept("|")) filters.push(this.expressions.filter());
    return filters;
  }

  private targets(): Target {
    const { tokens } = this;
    const first = this.target();
    if (!tokens.sees([","])) return first;
    const targets = [first];
    while (tokens.accept(",") && !tokens.sees([")", "in", "="])) targets.push(this.target());
    return targets;
  }

  private target(): Target {
    const { tokens } = this;
    if (tokens.accept("(")) {
      const inner = this.targets();
      tokens.expect(")");
      return inner;
    }
    const name = tokens.name();
    return tokens.accept(".") ? { namespace: name, name: tokens.name() } : name;
  }

  private parameters(): Macro["parameters"] {
    const { tokens, expressions } = this;
    tokens.expect("(");
    return tokens.listUpTo(")", () => ({
      name: tokens.name(),
      fallback: tokens.accept("=") && expressions.expression(),
    }));
  }

  private macro(name: string, parameters: Macro["parameters"], line: number, end: string): Macro {
    const start = this.tokens.position;
    return { name, parameters, body: this.block(line, end).body, uses: this.tokens.namesSince(start) };
  }
}

/** Throws a `TemplateFault`. */
export function parseTemplate(source: string): Body {
  const tokens = new Tokens(source);
  try {
    return new TemplateParser(tokens).statements();
  } catch (error) {
    if (error instanceof RangeError) tokens.fail("it is nested too deeply");
    throw error;
  }
}
