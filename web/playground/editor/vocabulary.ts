// The words of the language, with the help that the editor gives for each.
// docs/reference/language.md is the reference.

type Helps = ReadonlyMap<string, string>;

export interface Statement {
  help: string;
  example: string;
  /** Those of a statement that is written `KIND NAME: key = value, …`. */
  keys?: Helps;
  /** What may follow its name and a dot. */
  results?: string[];
}

const helps = (entries: Record<string, string>): Helps => new Map(Object.entries(entries));

const WORK = ["work", "power"];
const MASS = { mass: "Its mass.", exhaust: "The velocity of the mass that leaves or joins, relative to it." };
const ENDS = {
  stretch: "How far it is stretched, as an expression. Or give `from` and `to`.",
  from: "One end: a point or a body.",
  to: "The other end.",
};
const ROUGH = {
  mu: "The coefficient of sliding friction.",
  mu_s: "The coefficient of static friction; `mu` by default.",
};
const RESTITUTION = "The share of the speed that an impact gives back, from 0 (the default) to 1.";
const DENSITY = "The density of the fluid.";

export const STATEMENTS: ReadonlyMap<string, Statement> = new Map(
  Object.entries<Statement>({
    param: {
      help: "A constant. It gets a slider, and stays a symbol in derivations.",
      example: "param k = 200 N/m",
    },
    coord: {
      help: "A generalized coordinate, and how it starts. `~` in place of `=` makes a guess.",
      example: "coord x = 1 m, x' = 2 m/s",
      results: ["momentum", "force", "inertia_force"],
    },
    state: {
      help: "A first-order variable, with its start and its rate.",
      example: "state i = 0 A, i' = (V - R*i)/L",
    },
    let: { help: "A name for an expression, or a function.", example: "let r = norm(bob)" },
    output: { help: "A quantity to plot.", example: "output angle = theta -> deg" },
    simulate: { help: "How long the run lasts; otherwise 10 s.", example: "simulate 5 s" },
    for: { help: "Repeats the statements up to `end`.", example: "for i in 1..n" },
    component: {
      help: "A piece of a model with arguments, up to `end`.",
      example: "component corner(mount, k)",
    },
    end: { help: "Closes a `for` or a `component`.", example: "end" },
    include: {
      help: "Reads the statements of another file, once you have opened it.",
      example: 'include "tyres.qdot"',
    },
    kinetic: { help: "Adds to the kinetic energy T.", example: "kinetic m*x'^2/2" },
    potential: { help: "Adds to the potential energy V.", example: "potential k*x^2/2" },
    lagrangian: { help: "Adds to the Lagrangian, T − V.", example: "lagrangian m*x'^2/2 - k*x^2/2" },
    dissipation: { help: "Adds to Rayleigh's dissipation function.", example: "dissipation c*x'^2/2" },
    gravity: {
      help: "The acceleration of gravity, on every particle and body.",
      example: "gravity (0, -9.81 m/s^2)",
    },
    constraint: {
      help: "An equation on positions, or one that is linear in the velocities.",
      example: "constraint rod: norm(bob) = 2 m",
      results: ["force", ...WORK],
    },
    particle: {
      help: "A point mass. Its name stands for its position.",
      example: "particle bob: mass = m, at = l*(sin(theta), -cos(theta))",
      keys: helps({ ...MASS, at: "Its position, in terms of the coordinates." }),
      results: ["x", "y", "z", "reaction", "kinetic", "momentum"],
    },
    body: {
      help: "A rigid body. Its name stands for the position of its mass centre.",
      example: "body wheel: mass = m, shape = disc(r), at = (x, r), angle = phi",
      keys: helps({
        ...MASS,
        at: "The position of its mass centre.",
        inertia: "Its moment of inertia about the mass centre; in space `(xx, yy, zz)`.",
        shape: "`disc(r)`, `ring(r)`, `box(w, h)`, `rod(l)`, `polygon(…)`, `sphere(r)` or `cylinder(r, h)`.",
        angle: "How far it has turned in the plane, counter-clockwise.",
        orientation: "In space, the rotation from its own axes to the fixed ones.",
      }),
      results: "x y z point velocity omega reaction kinetic momentum angular_momentum".split(" "),
    },
    force: {
      help: "An applied force.",
      example: "force push: on = block, value = (5 N, 0)",
      keys: helps({
        on: "A body, a point or a coordinate.",
        value: "The force. It may change with time or the state.",
      }),
      results: ["force", ...WORK],
    },
    torque: {
      help: "An applied torque.",
      example: "torque motor: on = wheel, value = 2 N*m",
      keys: helps({ on: "A body or an angle.", value: "The torque; a vector for a body in space." }),
      results: ["force", ...WORK],
    },
    spring: {
      help: "A spring, whose tension at the stretch e is k·e + k3·e³.",
      example: "spring coil: stretch = x, k = 200 N/m",
      keys: helps({
        ...ENDS,
        length: "Its natural length, with `from` and `to`.",
        k: "Its stiffness.",
        k3: "Its cubic stiffness.",
        elastic_limit: "A stretch beyond this draws a warning.",
      }),
      results: ["force", "stretch", "energy", ...WORK],
    },
    damper: {
      help: "A damper, whose tension is c times the rate of its stretch.",
      example: "damper shock: stretch = x, c = 3 N*s/m",
      keys: helps({ ...ENDS, c: "Its damping coefficient." }),
      results: ["force", "stretch", ...WORK],
    },
    drag: {
      help: "The drag of a fluid: c·vⁿ, or a named law.",
      example: "drag air: on = ball, c = 0.01 kg/m, n = 2",
      keys: helps({
        on: "A body, a point or a coordinate.",
        c: "The coefficient of c·vⁿ.",
        n: "The exponent of c·vⁿ; 1 by default.",
        law: "`stokes`, `quadratic` or `sphere`.",
        cd: "The drag coefficient of the quadratic law.",
        area: "The frontal area, for the quadratic law.",
        radius: "The radius of the sphere.",
        diameter: "The length in the Reynolds number, for the quadratic law.",
        viscosity: "The dynamic viscosity of the fluid.",
        fluid_density: DENSITY,
        flow: "The velocity of the fluid.",
      }),
      results: ["force", "reynolds", ...WORK],
    },
    buoyancy: {
      help: "The upthrust of a fluid, and its added mass.",
      example: "buoyancy lift: on = ball, volume = V, fluid_density = rho",
      keys: helps({
        on: "A body or a point.",
        volume: "The volume that it displaces.",
        fluid_density: DENSITY,
        added_mass_ratio: "The added mass over the displaced mass; 0.5 for a sphere.",
      }),
      results: ["force", ...WORK],
    },
    friction: {
      help: "Dry friction, which sticks exactly. With `on` and `along`, the normal force is worked out.",
      example: "friction rub: on = block, along = x, mu = 0.3",
      keys: helps({
        on: "The body that slides.",
        along: "The coordinate whose path it slides on.",
        ...ROUGH,
        slip: "The relative velocity of the two surfaces.",
        load: "The normal force.",
        limit: "The sliding force, in place of `mu` and `load`.",
        limit_s: "The greatest force while stuck, with `limit`.",
      }),
      results: ["force", "load", "slip", "stuck", ...WORK],
    },
    contact: {
      help: "A one-sided contact, with impacts and friction. `contact:` alone joins all shapes and surfaces.",
      example: "contact tread: on = wheel, against = floor, mu = 0.3",
      keys: helps({
        on: "A body with a shape, or a particle.",
        against: "A surface, or another shape.",
        gap: "Without shapes: the distance that cannot turn negative.",
        slip: "With `gap`: the relative velocity along the surfaces.",
        ...ROUGH,
        restitution: RESTITUTION,
      }),
      results: ["normal", "friction", "gap", "stuck", "closed", "impacts", ...WORK],
    },
    surface: {
      help: "A line in the plane, or a plane in space, for shapes to touch.",
      example: "surface floor: through = (0, 0), normal = (0, 1)",
      keys: helps({
        through: "A point of it.",
        normal: "A vector towards its free side.",
        velocity: "It moves as a belt at this velocity.",
        spin: "In space, it turns about its normal at this rate.",
      }),
    },
    cord: {
      help: "A massless cord that cannot stretch, and only pulls.",
      example: "cord rope: from = light, via = wheel, to = heavy",
      keys: helps({
        from: "One end: a point, a body or `wound(BODY, r)`.",
        via: "A pulley or an eyelet on its way. It may be repeated.",
        to: "The other end.",
        length: "By default, that of its path at the start.",
        ...ROUGH,
        turns: "Whole turns about its pulleys, with `mu`.",
        restitution: RESTITUTION,
      }),
      results: ["tension", "taut", "stuck", "work"],
    },
    event: {
      help: "Something that happens at an instant. After `then` come new values, or `stop`.",
      example: "event landed: when = y < 0 then stop",
      keys: helps({
        when: "It fires when this turns true.",
        every: "It fires at the start, and after each such period.",
      }),
      results: ["count"],
    },
    table: {
      help: "A function from two columns of a data file that you have opened.",
      example: 'table cam: file = "cam.csv", curve = spline',
      keys: helps({
        file: "The file's name, in double quotes.",
        x: "The column of arguments, by header or number; the first by default.",
        y: "The column of values; the second by default.",
        step: "In place of `x`: the rows are this far apart.",
        curve: "`linear`, `spline`, `monotone` or `step`.",
        outside: "Beyond the data: `error`, `hold`, `extend` or `repeat`.",
      }),
    },
  }),
);

/** The words that a key takes in place of an expression. */
export const CHOICES: ReadonlyMap<string, string[]> = new Map([
  ["shape", ["disc", "ring", "box", "rod", "polygon", "sphere", "cylinder"]],
  ["law", ["stokes", "quadratic", "sphere"]],
  ["curve", ["linear", "spline", "monotone", "step"]],
  ["outside", ["error", "hold", "extend", "repeat"]],
]);

export const LEDGER = ["kinetic", "potential", "total", "dissipated", "supplied", "error"];

export const CONSTANTS = helps({
  t: "The time.",
  pi: "3.14159…",
  energy: "The ledger: `energy.kinetic`, `.potential`, `.total`, `.dissipated`, `.supplied` and `.error`.",
});

export const FUNCTIONS = helps({
  sin: "`sin(angle)`",
  cos: "`cos(angle)`",
  tan: "`tan(angle)`",
  asin: "`asin(x)`: the angle whose sine is x.",
  acos: "`acos(x)`: the angle whose cosine is x.",
  atan: "`atan(x)`: the angle whose tangent is x.",
  atan2: "`atan2(y, x)`: the angle of the point (x, y).",
  sinh: "`sinh(x)`",
  cosh: "`cosh(x)`",
  tanh: "`tanh(x)`",
  exp: "`exp(x)`",
  log: "`log(x)`: the natural logarithm.",
  sqrt: "`sqrt(x)`",
  abs: "`abs(x)`",
  sign: "`sign(x)`: −1, 0 or 1.",
  min: "`min(a, b, …)`",
  max: "`max(a, b, …)`",
  clamp: "`clamp(x, low, high)`",
  floor: "`floor(x)`: the greatest whole number that is at most x.",
  mod: "`mod(a, b)`: the remainder, with the sign of b.",
  if: "`if(condition, a, b)`",
  sum: "`sum(i in 1..n, term)`",
  partial: "`partial(f, x)`: the partial derivative.",
  dot: "`dot(a, b)`",
  cross: "`cross(a, b)`: a number in the plane, and a vector in space.",
  norm: "`norm(v)`: the length of a vector.",
  unit: "`unit(v)`: a vector's direction.",
  rotx: "`rotx(angle)`: a rotation about x.",
  roty: "`roty(angle)`: a rotation about y.",
  rotz: "`rotz(angle)`: a rotation about z.",
  rotation: "`rotation(axis, angle)`",
  transpose: "`transpose(R)`: the inverse of a rotation.",
  highest: "`highest(x)`: the greatest value so far.",
  lowest: "`lowest(x)`: the least value so far.",
  integral: "`integral(x)`, over the run so far.",
  mean: "`mean(x)`, over the run so far.",
  rms: "`rms(x)`: the root mean square, over the run so far.",
});
