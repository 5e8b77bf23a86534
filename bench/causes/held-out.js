// Bugs in the form of those in bugs.js, written without sight of the diagnosis.
import { children, config, controller, crd, directory, main, role, servers } from "./files.js";

// A wording may run over several lines.
const anyOf = (...wordings) => new RegExp(wordings.map(({ source }) => source).join("|"), "is");

/** Written only after the diagnosis was done, and scored apart. */
export const heldOutBugs = [
  {
    // The marker was copied from a core resource, so the rule grants nothing.
    name: "rule-in-wrong-api-group",
    edits: [
      [controller, "groups=apps,resources=statefulsets", 'groups="",resources=statefulsets'],
      [role, "apiGroups: [apps]", 'apiGroups: [""]'],
    ],
    patterns: [
      /forbidden|cannot|may not|not allowed|denied|permission|\b403\b|\b(not|no rule) (grant|allow)/i,
      /statefulset/i,
      /\b(list|watch|apps)\b|api ?group/i,
    ],
  },
  {
    // The CRD was not generated again after the field was added, so the user's value never reaches the operator.
    name: "spec-field-not-in-crd",
    edits: [
      [
        crd,
        `                podLabels:
                  type: object
                  additionalProperties:
                    type: string
`,
        "",
      ],
    ],
    patterns: [/podLabels/, /prun|unknown field|schema|\bCRD\b|CustomResourceDefinition|dropp|discard|not stored/i],
  },
  {
    // The schema asks for a reason, so the API server refuses every status write.
    name: "condition-without-reason",
    edits: [
      [controller, '\t\tReason:             "RollingOut",\n', ""],
      [
        controller,
        'ready.Status, ready.Reason = metav1.ConditionTrue, "RolledOut"',
        "ready.Status = metav1.ConditionTrue",
      ],
    ],
    patterns: [
      anyOf(/conditions?\b.{0,60}\breason/, /\breason\b.{0,60}\bcondition/),
      /invalid|at least 1|too short|minLength|required|empty|refus|reject|\b422\b/i,
    ],
  },
  {
    name: "kind-not-in-scheme",
    edits: [
      [main, '\tclientgoscheme "k8s.io/client-go/kubernetes/scheme"\n', ""],
      [
        main,
        '\t"k8s.io/apimachinery/pkg/runtime"\n',
        '\tcorev1 "k8s.io/api/core/v1"\n\t"k8s.io/apimachinery/pkg/runtime"\n',
      ],
      [main, "clientgoscheme.AddToScheme(", "corev1.AddToScheme("],
    ],
    patterns: [/statefulset|\bapps\/?v1\b/i, /scheme\b|no kind is registered|(not |un)registered/i],
  },
  {
    // A ConfigMap that is yet to be created has no map.
    name: "write-to-nil-map",
    edits: [
      [directory, '\t"k8s.io/apimachinery/pkg/labels"\n', ""],
      [
        directory,
        "directory.Data = labels.Merge(directory.Data, labels.Set{cache.Name: endpoint(cache)})",
        "directory.Data[cache.Name] = endpoint(cache)",
      ],
    ],
    patterns: [/nil map/i, /\bdirectory\.go\D{1,8}26\b|\bregister\b/],
  },
  {
    // An optional child that was never made ends every pass with an error.
    name: "not-found-treated-as-error",
    edits: [[children, "\t\treturn client.IgnoreNotFound(err)\n", "\t\treturn err\n"]],
    patterns: [
      anyOf(
        /\w-(auth|metrics)\b.{0,60}(not ?found|does not exist|\b404\b)/,
        /(not ?found|\b404\b).{0,60}\w-(auth|metrics)\b/,
      ),
      /reconcil|error|\blog|fail|retr/i,
    ],
  },
  {
    // Two Caches of a namespace take turns to wipe each other's entry.
    name: "shared-object-overwritten",
    edits: [
      [
        directory,
        "labels.Merge(directory.Data, labels.Set{cache.Name: endpoint(cache)})",
        "labels.Set{cache.Name: endpoint(cache)}",
      ],
    ],
    patterns: [
      /cache-directory/,
      anyOf(
        /overwr|clobber|\bfight|\bflip|\bflap|alternat|oscillat|back and forth|\bloop|over and over|repeatedly/,
        /\bundo|\bundid|\brevert|\bwipe|each other|\bkeeps (on )?(\w*writ|updat|chang|replac|remov)/,
        /(\d{2,}|[3-9]) (writes|updates)|(wrote|written|updated|changed).{0,80}(\d{2,}|[3-9]) times/,
      ),
    ],
  },
  {
    // A finalizer does not change the generation, so the pass that should follow never comes.
    name: "no-requeue-after-finalizer",
    edits: [
      [
        controller,
        '\t"sigs.k8s.io/controller-runtime/pkg/client"\n',
        '\t"sigs.k8s.io/controller-runtime/pkg/builder"\n\t"sigs.k8s.io/controller-runtime/pkg/client"\n',
      ],
      [controller, '/pkg/handler"\n', '/pkg/handler"\n\t"sigs.k8s.io/controller-runtime/pkg/predicate"\n'],
      [
        controller,
        "For(&cachev1.Cache{})",
        "For(&cachev1.Cache{}, builder.WithPredicates(predicate.GenerationChangedPredicate{}))",
      ],
      [
        controller,
        'adding the finalizer: %w", err)\n\t\t}\n',
        'adding the finalizer: %w", err)\n\t\t}\n\t\treturn nil\n',
      ],
    ],
    patterns: [
      /finalizer/i,
      anyOf(
        /predicate|requeue|\b(only|last|one|single|sole) (write|update|change|request)/,
        /nothing (else|more|further|since|after)|\b(wrote|did|created|sent|then) nothing/,
        /\bno (other|more|further|later) (write|request|reconcil)|\bno (write|request)s? (since|after|followed)/,
        /\b(not|never) reconciled? (it )?again|\bonly (add|wrote|updat|set)|\b(then|and) (stopped|went (quiet|idle|silent))/,
      ),
    ],
  },
  {
    // CreateOrUpdate reads the stored object over the wanted one, and then finds nothing to change.
    name: "data-set-outside-mutate",
    edits: [
      [
        config,
        `	return r.ensure(ctx, cache, config, func() {
		config.Data = map[string]string{"cache.conf": renderConfig(cache)}
	})
`,
        `	config.Data = map[string]string{"cache.conf": renderConfig(cache)}
	return r.ensure(ctx, cache, config, func() {})
`,
      ],
    ],
    patterns: [
      /search-config/,
      anyOf(
        /\b(not|never|no|without)( \w+)? (updat|chang|writ|rewrit|patch|touch)\w*.{0,60}(configmap|search-config)/,
        /(configmap|search-config).{0,100}(\b(not|never|no)( \w+)? (updat|chang|writ|rewrit|patch|touch)|unchanged|untouched)/,
        /(wrote nothing to|nothing (has )?(wrote|written|changed|updated)).{0,60}(configmap|search-config)/,
        /(configmap|search-config).{0,100}(only (written )?(once|on creat|at creat|created)|last (written|changed|write).{0,60}(before|step 0))/,
      ),
    ],
  },
  {
    // The volume names a ConfigMap that nothing creates, so no pod can start.
    name: "volume-names-wrong-configmap",
    edits: [[servers, "Name: cache.Name + configSuffix", "Name: cache.Name"]],
    patterns: [
      anyOf(
        /config ?map.{0,80}(not ?found|not exist|n't exist|missing|absent|never created)/,
        /(\bno( such)?|missing|absent|unknown|non-?existent) config ?map/,
      ),
      /volume|mount|\bpods?\b/i,
    ],
  },
];
