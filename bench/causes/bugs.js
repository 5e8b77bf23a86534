// Bugs for test/fixtures/go-operator. An edit is [file, text, replacement], and its text must occur once in the file.
// A cause names the bug if it holds every one of `patterns`: what went wrong, and where.
import {
  children,
  config,
  controller,
  crd,
  directory,
  main,
  role,
  servers,
  services,
  types,
  webhook,
} from "./files.js";

export { heldOutBugs } from "./held-out.js";

const refused = /forbidden|cannot|may not|not allowed/i;
const anyOf = (...wordings) => new RegExp(wordings.map(({ source }) => source).join("|"), "i");

/** Known while the diagnosis was being written. */
export const bugs = [
  {
    name: "missing-verb",
    edits: [
      [controller, "statefulsets,verbs=get;list;watch;create;update", "statefulsets,verbs=get;list;watch;create"],
      [role, "verbs: [create, get, list, update, watch]", "verbs: [create, get, list, watch]"],
    ],
    patterns: [refused, /\bupdate\b/i, /statefulset/i],
  },
  {
    name: "missing-list-watch",
    edits: [
      [controller, "secrets,verbs=get;list;watch;create", "secrets,verbs=get;create"],
      [role, "verbs: [create, delete, get, list, update, watch]", "verbs: [create, delete, get, update]"],
    ],
    patterns: [refused, /\b(list|watch)\b/i, /secret/i],
  },
  {
    name: "status-sent-with-update",
    edits: [[controller, "r.Status().Update(ctx, cache)", "r.Update(ctx, cache)"]],
    patterns: [/status/, /subresource|main resource|Status\(\)/i],
  },
  {
    name: "status-field-not-in-crd",
    edits: [
      [
        crd,
        `                endpoint:
                  description: Endpoint is the host and port for clients.
                  type: string
`,
        "",
      ],
    ],
    patterns: [/status\.endpoint/, /prun|unknown field|schema|\bCRD\b/i],
  },
  {
    name: "missing-owns",
    edits: [[controller, "\t\tOwns(&corev1.Service{}).\n", ""]],
    patterns: [/service/i, /\b(not|no|never) watch|\bOwns\(|wrote nothing|no write|not (write|react)/i],
  },
  {
    name: "predicate-swallows-change",
    edits: [
      [controller, '/pkg/handler"\n', '/pkg/handler"\n\t"sigs.k8s.io/controller-runtime/pkg/predicate"\n'],
      [controller, 'Named("cache").', 'WithEventFilter(predicate.GenerationChangedPredicate{}).\n\t\tNamed("cache").'],
    ],
    patterns: [/statefulset/i, /predicate|wrote nothing|no write|not (write|react)/i],
  },
  {
    name: "nil-recovered",
    edits: [[config, "cache.Spec.Auth == nil || !cache.Spec.Auth.Enabled", "!cache.Spec.Auth.Enabled"]],
    patterns: [/nil pointer/, /\bconfig\.go:48\b/],
  },
  {
    // An event handler runs outside Reconcile, where nothing recovers a panic.
    name: "nil-fatal",
    edits: [
      [
        directory,
        "\tcaches := &cachev1.CacheList{}\n",
        '\tif metav1.GetControllerOf(object).Kind == "Cache" {\n\t\treturn nil\n\t}\n\tcaches := &cachev1.CacheList{}\n',
      ],
    ],
    patterns: [/nil pointer/, /\bdirectory\.go:50\b/],
  },
  {
    name: "finalizer-never-removed",
    edits: [[controller, "return client.IgnoreNotFound(r.Update(ctx, cache))", "return nil"]],
    patterns: [/finalizer/i, /cache\.example\.com\/directory-entry/],
  },
  {
    name: "wrong-service-selector",
    edits: [
      [
        services,
        "service.Spec.Selector = selectorLabels(cache)",
        'service.Spec.Selector = map[string]string{"app": cache.Name}',
      ],
    ],
    patterns: [/select/i, /\b(no|any|0) pod/i],
  },
  {
    name: "hot-loop",
    edits: [
      [config, '\t"strings"\n', '\t"strings"\n\t"time"\n'],
      [
        config,
        "\t\tconfig.Data = ",
        '\t\tconfig.Annotations = map[string]string{"rendered-at": time.Now().Format(time.RFC3339Nano)}\n\t\tconfig.Data = ',
      ],
    ],
    patterns: [/rendered-at/, /loop|\d+ (times|writes|updates)/i],
  },
  {
    name: "immutable-field",
    edits: [
      [
        servers,
        "MatchLabels: selectorLabels(cache)",
        "MatchLabels: labels.Merge(cache.Spec.PodLabels, selectorLabels(cache))",
      ],
    ],
    patterns: [/statefulset/i, /immutable|updates to statefulset spec/i],
  },
  {
    name: "invalid-child",
    edits: [[servers, 'ContainerPort{Name: "metrics"', 'ContainerPort{Name: "prometheus-metrics"']],
    patterns: [/ports\[1\]\.name/, /no more than 15/],
  },
  {
    name: "already-exists",
    edits: [
      [
        config,
        `	return secret, r.ensure(ctx, cache, secret, func() {
		if len(secret.Data[passwordKey]) == 0 {
			secret.Data = map[string][]byte{passwordKey: []byte(rand.Text())}
		}
	})
`,
        `	secret.Data = map[string][]byte{passwordKey: []byte(rand.Text())}
	if err := ctrl.SetControllerReference(cache, secret, r.Scheme()); err != nil {
		return nil, err
	}
	return secret, r.Create(ctx, secret)
`,
      ],
      [config, '/core/v1"\n', '/core/v1"\n\tctrl "sigs.k8s.io/controller-runtime"\n'],
    ],
    patterns: [/already ?exists/i, /sessions-auth/],
  },
  {
    name: "child-left-behind",
    edits: [[services, "return r.remove(ctx, cache, metrics)", "return nil"]],
    patterns: [/prices-metrics/, /still|(not|never) (been )?delete|should be gone/i],
  },
  {
    name: "wrong-value",
    edits: [[config, '"allkeys-lfu"', '"volatile-lfu"']],
    patterns: [/volatile-lfu/, /allkeys-lfu/],
  },
  {
    // A rule for a resource does not cover its subresources.
    name: "status-not-in-role",
    edits: [
      [
        controller,
        "// +kubebuilder:rbac:groups=cache.example.com,resources=caches/status,verbs=get;update;patch\n",
        "",
      ],
      [
        role,
        "  - apiGroups: [cache.example.com]\n    resources: [caches/status]\n    verbs: [get, patch, update]\n",
        "",
      ],
    ],
    patterns: [
      /forbidden|cannot|may not|not allowed|denied|permission|\b403\b/i,
      /caches(\.[\w.]+)?(\/[\w-]+)?\/status|status subresource|status of (the |a )?cache|cache('s)? status/i,
    ],
  },
  {
    // Every status write gets a 404, although the Cache is there.
    name: "status-subresource-off",
    edits: [
      [types, "// +kubebuilder:subresource:status\n", ""],
      [crd, "      subresources:\n        status: {}\n", ""],
    ],
    patterns: [
      /\bcaches?\b/i,
      /status/i,
      anyOf(
        /\b(no|not|without|lacks?|missing)\b.{0,40}subresource/,
        /subresource.{0,40}\b(not|missing|off|disabled|absent)\b/,
        /(\/status|(updat|writ|put)\w*.{0,40}status|status (update|write)).{0,120}(not ?found|\b404\b)/,
        /(not ?found|\b404\b).{0,80}(\/status|(updat|writ|put)\w*.{0,40}status)/,
      ),
    ],
  },
  {
    // The operator reads 0, and the update that adds the finalizer puts the default in place of the user's value.
    name: "json-tag-differs-from-crd",
    edits: [[types, 'json:"memoryMB,omitempty"', 'json:"memoryMb,omitempty"']],
    patterns: [
      /memoryMB/i,
      /\b128\b.{0,40}\b64\b|\b64\b.{0,40}\b128\b|drop|overwr|reset|revert|undid|remov|omit|left out|\btag\b/i,
    ],
  },
  {
    name: "watches-one-namespace",
    edits: [
      [
        main,
        '\t"sigs.k8s.io/controller-runtime/pkg/healthz"\n',
        '\t"sigs.k8s.io/controller-runtime/pkg/cache"\n\t"sigs.k8s.io/controller-runtime/pkg/healthz"\n',
      ],
      [
        main,
        "\tmgr, err := ",
        '\toptions.Cache.DefaultNamespaces = map[string]cache.Config{"cache-operator-system": {}}\n\tmgr, err := ',
      ],
    ],
    patterns: [
      /watch|\blist|informer/i,
      anyOf(
        /(\bin|\bto|namespaces?)[ /:="'`]+cache-operator-system/,
        /\b(another|other|different|wrong|one|single) namespace/,
        /\b(not|never|no)\b.{0,40}\b(in|of|for) (this|that|the test's|the test|the case's) namespace/,
      ),
    ],
  },
  {
    // Owns follows only a controller reference, and remove spares a child without one.
    name: "owner-is-not-controller",
    edits: [[children, "controllerutil.SetControllerReference(", "controllerutil.SetOwnerReference("]],
    patterns: [
      /statefulset|secret|service/i,
      /owner|owned/i,
      anyOf(
        /controller\W{1,4}(true|false|unset|flag|field)/,
        /\b(no|not|without|lacks?|missing)( (a|an|the|its|as|marked|set))* controll(er|ing|ed)\b/,
        /non-controll|SetControllerReference|ownerReferences\S*\.controller/,
      ),
    ],
  },
  {
    // The second Cache of a namespace cannot take the directory from the first.
    name: "shared-object-owned",
    edits: [
      [
        directory,
        "endpoint(cache)})\n\t\treturn nil\n",
        "endpoint(cache)})\n\t\treturn controllerutil.SetControllerReference(cache, directory, r.Scheme())\n",
      ],
    ],
    patterns: [
      /cache-directory/,
      /already ?(owned|controlled|has (a|an) (owner|controller))|(owned|controlled) by (another|cache|the other)/i,
    ],
  },
  {
    name: "replicas-set-only-on-create",
    edits: [
      [
        servers,
        "\t\tservers.Spec.Replicas = cache.Spec.Replicas\n",
        "\t\tif servers.CreationTimestamp.IsZero() {\n\t\t\tservers.Spec.Replicas = cache.Spec.Replicas\n\t\t}\n",
      ],
    ],
    patterns: [
      /statefulset/i,
      /\breplicas\b/i,
      anyOf(
        /\b(not|never|no|without)( \w+)? (updat|chang|scal|writ|patch)\w*.{0,60}statefulset/,
        /statefulset.{0,80}(\b(not|never|no)( \w+)? (updat|chang|scal|writ|patch)|unchanged|untouched)/,
        /wrote (nothing to|only).{0,80}statefulset/,
        /statefulset.{0,80}(spec\.replicas\D{1,20}1\b|\b(still|stay\w*|remain\w*)\D{1,20}(1 replica|replicas\W+1\b))/,
      ),
    ],
  },
  {
    // The base of the patch is not a copy, so it loses the entry too, and the patch is {}.
    name: "patch-base-not-copied",
    edits: [
      [
        directory,
        "\tdelete(directory.Data, cache.Name)\n",
        "\tpatch := client.MergeFrom(directory)\n\tdelete(directory.Data, cache.Name)\n",
      ],
      [directory, "r.Update(ctx, directory)", "r.Patch(ctx, directory, patch)"],
    ],
    patterns: [
      /cache-directory/,
      /patch/i,
      /empty|\{\}|no-?op\b|chang\w+ nothing|nothing changed|no (change|effect)|not change|unchanged/i,
    ],
  },
  {
    // The pointers always differ, so the webhook refuses even the update that adds the finalizer.
    name: "webhook-compares-pointers",
    edits: [
      [webhook, "_ context.Context, _, object runtime.Object", "_ context.Context, old, object runtime.Object"],
      [
        webhook,
        "\t\treturn nil, nil\n\t}\n",
        `		return nil, nil
	}
	if before, after := old.(*cachev1.Cache).Spec.Metrics, cache.Spec.Metrics; before != nil && after != nil && before != after {
		return nil, field.Forbidden(field.NewPath("spec", "metrics"), "is immutable while metrics are on")
	}
`,
      ],
    ],
    patterns: [/webhook|admission/i, /denie|refus|reject|forbid/i, /spec\.metrics/],
  },
  {
    // The Service still targets the port by its old name, so the ready pods give it no endpoints.
    name: "container-port-renamed",
    edits: [[servers, 'ContainerPort{{Name: "cache"', 'ContainerPort{{Name: "valkey"']],
    patterns: [
      /target ?port|named port|port (name|called)|targets (the )?port/i,
      /\bpods?\b|container/i,
      /\bvalkey\b(?!:)|\b(no|not|none|lacks?|missing|unknown)\b|mismatch/i,
    ],
  },
];
