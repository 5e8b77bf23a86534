// What is measured of each test, for one change.
import type { Column } from "./vectors.ts";

interface Feature {
  /** The initial weight, which training changes. */
  weight: number;
  /** Roughly the feature's standard deviation. A larger one regularises its weight more strongly. */
  spread: number;
  /** The reason that an explanation lists it under. */
  group: FeatureGroup;
}

export type FeatureGroup =
  "edited" | "new" | "path" | "uses" | "coChange" | "edits" | "precedent" | "failures" | "alike";

export const features = {
  edited: { weight: 1, spread: 0.1, group: "edited" },
  neverRan: { weight: 1, spread: 0.1, group: "new" },

  similarPath: { weight: 1.5, spread: 0.1, group: "path" },
  similarToMost: { weight: 1.2, spread: 0.1, group: "path" },
  similarToChurn: { weight: 0.3, spread: 0.1, group: "path" },
  similarName: { weight: 1.6, spread: 0.1, group: "path" },
  nearFolder: { weight: 0.7, spread: 0.15, group: "path" },
  sameModule: { weight: 0.1, spread: 0.4, group: "path" },
  sameLanguage: { weight: 0.1, spread: 0.25, group: "path" },

  usesChange: { weight: 1, spread: 0.1, group: "uses" },
  dependsOnChange: { weight: 0.55, spread: 0.25, group: "uses" },

  editedWithFiles: { weight: 0.45, spread: 0.2, group: "coChange" },
  editedWithFolders: { weight: 0.35, spread: 0.25, group: "coChange" },
  edits: { weight: 0.2, spread: 0.4, group: "edits" },

  failedWithFiles: { weight: 0.5, spread: 0.1, group: "precedent" },
  failedWithFolders: { weight: 0.6, spread: 0.1, group: "precedent" },

  alikeEdited: { weight: 0.6, spread: 0.15, group: "alike" },
  alikeFailed: { weight: 0.05, spread: 0.3, group: "alike" },
  alikeFailedWith: { weight: 0.6, spread: 0.15, group: "alike" },
  usersFailedWith: { weight: 0.5, spread: 0.2, group: "alike" },

  failures: { weight: 0.4, spread: 0.25, group: "failures" },
  failureCount: { weight: 0.25, spread: 0.3, group: "failures" },
  failureOnsets: { weight: 0.15, spread: 0.3, group: "failures" },
  failuresInDays: { weight: 0.45, spread: 0.12, group: "failures" },
  failuresInManyRuns: { weight: 0.55, spread: 0.12, group: "failures" },
  failuresInSomeRuns: { weight: 0, spread: 0.1, group: "failures" },
  failuresInFewRuns: { weight: 0, spread: 0.1, group: "failures" },
  recency: { weight: 0.6, spread: 0.12, group: "failures" },
  stillFailing: { weight: 0.3, spread: 0.05, group: "failures" },
  streak: { weight: 0, spread: 0.1, group: "failures" },
  // A change's size and churn are the same for all tests, so they only scale another feature.
  failuresBySize: { weight: 0.2, spread: 0.1, group: "failures" },
  failuresByChurn: { weight: 0.1, spread: 0.1, group: "failures" },
} satisfies Record<string, Feature>;

export type FeatureName = keyof typeof features;
export type Features = Record<FeatureName, Column>;

export const featureNames = Object.keys(features) as FeatureName[];
