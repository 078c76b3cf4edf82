// The parts of nunjucks that tea uses. Its published types leave out the parser and the compiler.
declare module "nunjucks" {
  export interface Node {
    readonly typename: string;
    readonly fields: readonly string[];
    /** From 0. */
    readonly lineno: number;
    readonly colno: number;
    [field: string]: unknown;
  }
  type NodeClass = new (lineno: number, colno: number, ...fields: unknown[]) => Node;
  export type Callable = (...parameters: unknown[]) => unknown;

  export interface Environment {
    readonly filters: Record<string, Callable | undefined>;
    addFilter(name: string, filter: Callable): void;
  }
  export interface Template {
    render(context: object): string;
  }
  const nunjucks: {
    Environment: new (loaders: [], options: { autoescape: boolean; dev: boolean }) => Environment;
    Template: new (compiled: { type: "code"; obj: unknown }, environment: Environment) => Template;
    nodes: Record<"Node" | "Filter" | "Symbol" | "Literal" | "NodeList" | "Array" | "Group" | "InlineIf", NodeClass>;
    parser: { parse(source: string): Node };
    compiler: { Compiler: new (name: string) => { compile(root: Node): void; getCode(): string } };
    installJinjaCompat(): void;
  };
  export default nunjucks;
}
