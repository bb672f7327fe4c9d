// What the C side writes into the page. Values are SI unless a unit stands beside them.

/** The number of a series: a value that may vary through a clip. */
export type Ref = number;
export type PointRef = [Ref, Ref, Ref];

/** Numbers are base + scale × float. Arrays are little-endian bytes in base 64. */
export interface PackedSeries {
  base: number;
  scale: number;
  /** Where floats would lose the small numbers, these are doubles, and stand for themselves. */
  wide?: boolean;
  values: string;
  peaks?: string;
  peakTimes?: string;
}

export interface PackedClip {
  times: string;
  /** Whether straight lines between the frames follow the motion. */
  resolved: boolean;
  series: (number | PackedSeries)[];
}

export interface Quantity {
  name: string;
  unit: string;
  series: Ref;
}

// ---- The scene ----

export type ForceKind =
  | "weight"
  | "inertia"
  | "added mass"
  | "spring"
  | "damper"
  | "drag"
  | "buoyancy"
  | "force"
  | "torque"
  | "thrust"
  | "energy"
  | "constraint"
  | "normal"
  | "friction"
  | "cord"
  | "rolling"
  | "link"
  | "rod"
  | "pivot"
  | "support"
  | "drive"
  | "coupling"
  | "joints"
  | "carried";

export interface Cause {
  kind: ForceKind;
  name: string;
  /** The body that has the opposite force. */
  from?: string;
  stuck?: Ref;
  /** Why the model does not determine it. */
  undetermined?: string;
}

export interface Force extends Cause {
  vector: PointRef;
  at: PointRef;
}

export interface Couple extends Cause {
  moment: Ref;
}

/** A coordinate at the start, and how fast it moves and turns a body there. */
export interface Lever {
  name: string;
  value: number;
  isAngle: boolean;
  moves: [number, number, number];
  turns: [number, number, number];
}

export interface Body {
  name: string;
  label: string;
  /** What its name suggests, if it has no shape. */
  likeness?: "" | "bar" | "disc" | "ball" | "bead" | "block";
  position: PointRef;
  mass: Ref;
  /** A rigid body's own axes, and its moments of inertia about them; a plane body's is the first. */
  axes?: [PointRef, PointRef, PointRef];
  inertia?: PointRef;
  /** As the model gives it. Its corners are in its own axes. */
  shape?: { kind: string; size: PointRef; corners: PointRef[] };
  /** Places where something touches it. */
  points: PointRef[];
  rollsAt?: PointRef;
  /** A rigid body whose centre cannot move is one of these: it can turn, or it cannot. */
  pinned?: boolean;
  fixed?: boolean;
  /** The body that carries it. */
  parent?: number;
  /** Bodies that move with the same coordinate, as if on one cord. */
  partners: number[];
  levers: Lever[];
  forces: Force[];
  couples: Couple[];
}

/** `body` is the one at its outer end, or -1. */
export interface Link {
  body: number;
  from: PointRef;
  to: PointRef;
  grounded: boolean;
}

export interface Guide {
  shape: "line" | "hoop" | "curve";
  body: number;
  point: PointRef;
  /** A point of a line, or the centre of a hoop. */
  base: PointRef;
  tangent: PointRef;
  rough: boolean;
  grounded?: boolean;
  beltSpeed?: Ref;
  path?: [number, number, number][];
}

/** `direction` is the gradient, by that body's position, of the part's stretch or gap. */
export interface Grip {
  body: number;
  at: PointRef;
  direction: PointRef;
}

export interface Spring {
  kind: "spring" | "damper";
  name: string;
  stretch: Ref;
  grips: Grip[];
  from?: PointRef;
  to?: PointRef;
}

export interface Torsion {
  kind: "spring" | "damper";
  name: string;
  stretch: Ref;
  /** The last body that it turns. */
  body: number;
  centre: PointRef;
}

export interface Bond {
  kind: "constraint" | "contact";
  name: string;
  gap: Ref;
  grips: Grip[];
}

export interface Scene {
  spatial: boolean;
  /** Its bodies only stand for the coordinates of a model that has none. */
  schematic?: boolean;
  /** Too many pairs of shapes can touch for it to have free-body diagrams. */
  crowded?: boolean;
  gravity: PointRef;
  bodies: Body[];
  links: Link[];
  guides: Guide[];
  springs: Spring[];
  torsions: Torsion[];
  bonds: Bond[];
  surfaces: { name: string; through: PointRef; normal: PointRef; velocity: PointRef }[];
  /** The straight spans of cords, with the bodies at their ends or -1. */
  spans: { from: PointRef; to: PointRef; slack: Ref; bodies: [number, number] }[];
  pins: { at: PointRef; grounded: boolean }[];
  /** The forces on a frame that has no bodies. */
  loads: Force[];
}

// ---- Plots ----

export interface Energy {
  kinetic: Ref;
  potential: Ref;
  total: Ref;
  dissipated: Ref;
  supplied: Ref;
  error: Ref;
  heats: { name: string; series: Ref }[];
}

export interface Friction {
  name: string;
  unit: string;
  signed: boolean;
  /** It is the sum over the points at which two shapes touch, so the events do not tell when it is stuck. */
  isPair: boolean;
  force: Ref;
  staticLimit: Ref;
  kineticLimit: Ref;
  stuck: Ref;
}

export interface Drag {
  name: string;
  reynolds: Ref;
  lowest?: Ref;
  highest?: Ref;
}

/** Of very many events, `times` holds some from every part of the run. */
export interface Events {
  part: string;
  kind: "stick" | "slip" | "reverse" | "impact" | "close" | "open" | "event" | "slide" | "leave";
  count: number;
  times: string;
}

// ---- The mathematics ----

export interface Step {
  title: string;
  lines: { text?: string; latex?: string }[];
}

export interface Equilibrium {
  position: number[];
  stability: string;
  /** Of one that is not a single point; null is no bound. */
  low?: (number | null)[];
  high?: (number | null)[];
  byFriction?: boolean;
  potential?: number;
}

export interface Mode {
  omega: number;
  frequency: number;
  damping: number | null;
  /** The real and imaginary parts, by coordinate. */
  shape: number[];
  shapeImaginary: number[];
  clip?: PackedClip;
}

/** A section that could not be made says why. */
export interface Section<Item> {
  items: Item[];
  notes: string[];
}

export interface Mathematics {
  derivation: Section<Step>;
  equilibria: Section<Equilibrium>;
  /** `about` is the position of balance. */
  modes: Section<Mode> & { about?: number[] };
  /** It is effective if it includes the kinetic energy of a frame that is driven. */
  potential?: { x: number[]; y: (number | null)[]; effective: boolean };
}

export interface Report {
  file: string;
  text: string;
  version: string;
  hasUnits: boolean;
  parameters: { name: string; unit: string; value: number | null }[];
  messages: { error: boolean; line: number; text: string; hint: string }[];
  run: PackedClip;
  steps: number;
  parting: number | null; // when a more accurate run first differs from this one
  events: Events[];
  /** Whether there is a frame on each side of every event. */
  framesAtEvents: boolean;
  /** From this time on, one event stands for several. */
  eventsGrouped: number | null;
  /** A rotation has the x, y and z of its quaternion here. */
  coordinates: (Quantity & { ofQuaternion?: boolean })[];
  /** What equilibria and modes are given in: the coordinates, with a rotation's turns for its quaternion. */
  unknowns: { name: string; unit: string }[];
  velocities: Quantity[];
  outputs: Quantity[];
  plots: { name: string; x: Quantity; y: Quantity[] }[];
  energy: Energy;
  frictions: Friction[];
  drags: Drag[];
  scene: Scene;
  mathematics?: Mathematics;
}
