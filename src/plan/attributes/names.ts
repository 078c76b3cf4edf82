// The attribute names that tea knows, and which of them an unknown name was meant to be.

import { nearName } from "../../text/near-name.ts";
import { ATTRIBUTE_NAMES } from "./table.ts";

// The attribute names that Graphviz itself reads or writes. None of them is a typo for one of tea's.

export const GRAPHVIZ_ATTRIBUTES: ReadonlySet<string> = new Set(
  `_background _draw_ _hdraw_ _hldraw_ _ldraw_ _tdraw_ _tldraw_ area arrowhead arrowsize arrowtail bb beautify bgcolor
  center charset class cluster clusterrank color colorscheme comment compound concentrate constraint Damping decorate
  defaultdist dim dimen dir diredgeconstraints distortion dpi edgehref edgetarget edgetooltip edgeURL epsilon esep
  fillcolor fixedsize fontcolor fontname fontnames fontpath fontsize forcelabels gradientangle group head_lp headclip
  headhref headlabel headport headtarget headtooltip headURL height href id image imagepath imagepos imagescale
  inputscale K key label label_scheme labelangle labeldistance labelfloat labelfontcolor labelfontname labelfontsize
  labelhref labeljust labelloc labeltarget labeltooltip labelURL landscape layer layerlistsep layers layerselect
  layersep layout len levels levelsgap lhead lheight linelength lp ltail lwidth margin maxiter mclimit mindist minlen
  mode model newrank nodesep nojustify normalize notranslate nslimit nslimit1 oneblock ordering orientation outputorder
  overlap overlap_scaling overlap_shrink pack packmode pad page pagedir pencolor penwidth peripheries pin pos quadtree
  quantum radius rank rankdir ranksep ratio rects regular remincross repulsiveforce resolution root rotate rotation
  samehead sametail samplepoints scale searchsize sep shape shapefile showboxes sides size skew smoothing sortv splines
  start style stylesheet tail_lp tailclip tailhref taillabel tailport tailtarget tailtooltip tailURL target TBbalance
  tooltip truecolor URL vertices viewport voro_margin weight width xdotversion xlabel xlp z`.split(/\s+/),
);

export const NODE_ATTRIBUTES: ReadonlySet<string> = new Set([...ATTRIBUTE_NAMES, "label"]);

export const GRAPH_ATTRIBUTES: ReadonlySet<string> = new Set([
  "pools",
  "jobs",
  "schedule",
  "on_failure",
  "defaults",
  "into",
  "setup",
  "copy",
  "default",
  "logs",
]);

/** Likely slips that spelling alone would miss, or would take for another name. */
const SHORT_FORMS = new Map([
  ["cmd", "command"],
  ["retry", "retries"],
]);

/** The one of `names` that `name` is a near miss of. */
export function meantAttribute(name: string, names: ReadonlySet<string>): string | undefined {
  if (names.has(name) || GRAPHVIZ_ATTRIBUTES.has(name)) return undefined;
  const longForm = SHORT_FORMS.get(name.toLowerCase());
  return longForm !== undefined && names.has(longForm) ? longForm : nearName(name, names);
}
