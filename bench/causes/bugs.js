// Bugs for test/fixtures/go-operator. An edit is [file, text, replacement], and its text must occur once in the file.
// A cause names the bug if it holds every one of `patterns`: what went wrong, and where.

const controller = "internal/controller/cache_controller.go";
const config = "internal/controller/config.go";
const directory = "internal/controller/directory.go";
const servers = "internal/controller/servers.go";
const services = "internal/controller/services.go";
const role = "config/rbac/role.yaml";
const crd = "config/crd/bases/cache.example.com_caches.yaml";

const refused = /forbidden|cannot|may not|not allowed/i;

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
];

/** Written only after the diagnosis was done, and scored apart. */
export const heldOutBugs = [];
