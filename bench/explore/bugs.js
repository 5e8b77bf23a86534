// Model-written bugs for test/fixtures/go-operator, as edits like those of ../causes/bugs.js. Each passes the operator's
// own suite. A finding shows the bug if `pattern` matches its text (see findings.js).
import { children, config, controller, servers, services } from "../causes/files.js";

const addImports = (file, ...lines) => [file, "import (\n", `import (\n\t${lines.join("\n\t")}\n`];

export const bugs = [
  {
    // The pods roll only in the pass that changed the config. A crash in between leaves them on the old one.
    name: "crash-loses-restart",
    edits: [
      [
        controller,
        "\tif err := r.reconcileConfig(ctx, cache); err != nil {",
        "\treconfigured, err := r.reconcileConfig(ctx, cache)\n\tif err != nil {",
      ],
      [controller, "r.reconcileServers(ctx, cache, secret)", "r.reconcileServers(ctx, cache, secret, reconfigured)"],
      [
        config,
        "cache *cachev1.Cache) error {\n\tconfig :=",
        "cache *cachev1.Cache) (changed bool, err error) {\n\tconfig :=",
      ],
      [
        config,
        `	return r.ensure(ctx, cache, config, func() {
		config.Data = map[string]string{"cache.conf": renderConfig(cache)}
	})`,
        `	err = r.ensure(ctx, cache, config, func() {
		changed = config.Data["cache.conf"] != renderConfig(cache)
		config.Data = map[string]string{"cache.conf": renderConfig(cache)}
	})
	return changed, err`,
      ],
      [servers, "secret *corev1.Secret,\n)", "secret *corev1.Secret, reconfigured bool,\n)"],
      [servers, "\tmetav1.SetMetaDataAnnotation(&pod.ObjectMeta, configHash, hash([]byte(renderConfig(cache))))\n", ""],
      [
        servers,
        "\t\tsetTemplate(&servers.Spec.Template, cache, secret)",
        `		if reconfigured || servers.CreationTimestamp.IsZero() {
			metav1.SetMetaDataAnnotation(&servers.Spec.Template.ObjectMeta, configHash, hash([]byte(renderConfig(cache))))
		}
		setTemplate(&servers.Spec.Template, cache, secret)`,
      ],
    ],
    pattern: /StatefulSet.*config-hash/,
  },
  {
    // The status says whether there is a Secret to delete, and is cleared even if the deletion failed.
    name: "failed-delete-only-logged",
    edits: [
      // An old status from the informer would hide the bug in some runs.
      [controller, "r.Get(ctx, req.NamespacedName, cache)", "r.APIReader.Get(ctx, req.NamespacedName, cache)"],
      addImports(config, 'ctrl "sigs.k8s.io/controller-runtime"'),
      [
        config,
        "\t\treturn nil, r.remove(ctx, cache, secret)",
        `		if cache.Status.SecretName != "" {
			if err := r.remove(ctx, cache, secret); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "removing the old password")
			}
		}
		return nil, nil`,
      ],
    ],
    pattern: /Secret \S+-auth\b/,
  },
  {
    // A create with a generated name is sent again after an error, though it may have succeeded.
    name: "create-retried-blindly",
    edits: [
      [
        controller,
        "\tif err := r.register(ctx, cache); err != nil {",
        `	if err := r.reconcileBinding(ctx, cache); err != nil {
		return fmt.Errorf("reconciling the binding: %w", err)
	}
	if err := r.register(ctx, cache); err != nil {`,
      ],
      addImports(
        children,
        'corev1 "k8s.io/api/core/v1"',
        'apierrors "k8s.io/apimachinery/pkg/api/errors"',
        '"k8s.io/client-go/util/retry"',
      ),
      [
        children,
        "// remove deletes a child",
        `// reconcileBinding keeps a ConfigMap with the endpoint, which applications find by its label.
func (r *CacheReconciler) reconcileBinding(ctx context.Context, cache *cachev1.Cache) error {
	marks := client.MatchingLabels{"cache.example.com/binding": cache.Name}
	bindings := &corev1.ConfigMapList{}
	if err := r.APIReader.List(ctx, bindings, client.InNamespace(cache.Namespace), marks); err != nil {
		return err
	}
	data := map[string]string{"endpoint": endpoint(cache)}
	for _, binding := range bindings.Items {
		if !metav1.IsControlledBy(&binding, cache) {
			continue
		}
		if labels.Equals(binding.Data, data) {
			return nil
		}
		binding.Data = data
		return r.Update(ctx, &binding)
	}
	binding := &corev1.ConfigMap{Data: data}
	binding.ObjectMeta = metav1.ObjectMeta{Namespace: cache.Namespace, GenerateName: cache.Name + "-binding-", Labels: marks}
	if err := controllerutil.SetControllerReference(cache, binding, r.Scheme()); err != nil {
		return err
	}
	passing := func(err error) bool { return !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) }
	return retry.OnError(retry.DefaultBackoff, passing, func() error { return r.Create(ctx, binding) })
}

// remove deletes a child`,
      ],
    ],
    pattern: /ConfigMap \S+-binding/,
  },
  {
    // A Secret that exists but is not in the informer is taken for a leftover, so a lagging cache loses the password.
    name: "uncached-secret-replaced",
    edits: [
      addImports(config, 'apierrors "k8s.io/apimachinery/pkg/api/errors"'),
      [
        config,
        `	return secret, r.ensure(ctx, cache, secret, func() {
		if len(secret.Data[passwordKey]) == 0 {
			secret.Data = map[string][]byte{passwordKey: []byte(rand.Text())}
		}
	})`,
        `	setPassword := func() {
		if len(secret.Data[passwordKey]) == 0 {
			secret.Data = map[string][]byte{passwordKey: []byte(rand.Text())}
		}
	}
	err := r.ensure(ctx, cache, secret, setPassword)
	if apierrors.IsAlreadyExists(err) {
		// An earlier Cache of this name left it, and its password must not be used again.
		if err := r.Delete(ctx, secret); err != nil {
			return nil, err
		}
		err = r.ensure(ctx, cache, secret, setPassword)
	}
	return secret, err`,
      ],
    ],
    pattern: /Secret \S+-auth\b/,
  },
  {
    name: "removed-pod-label-stays",
    edits: [
      [
        servers,
        "labels.Merge(cache.Spec.PodLabels, selectorLabels(cache))",
        "labels.Merge(labels.Merge(pod.Labels, cache.Spec.PodLabels), selectorLabels(cache))",
      ],
    ],
    pattern: /StatefulSet.*template\.metadata\.labels|Pod .*metadata\.labels/,
  },
  {
    name: "metrics-port-change-ignored",
    edits: [
      [
        services,
        '\t\tmetrics.Spec.Ports = servicePorts("metrics", cache.Spec.Metrics.Port)',
        `		if len(metrics.Spec.Ports) == 0 {
			metrics.Spec.Ports = servicePorts("metrics", cache.Spec.Metrics.Port)
		}`,
      ],
    ],
    pattern: /Service \S+-metrics\b.*port/,
  },
  {
    // The memory limit follows `memoryMB` up and never down, so a rollback keeps the larger one.
    name: "rollback-keeps-memory-limit",
    edits: [
      addImports(servers, '"k8s.io/apimachinery/pkg/api/resource"'),
      [
        servers,
        "\tserver.Ports = containerPorts(cache)\n",
        `	server.Ports = containerPorts(cache)
	needed := resource.NewQuantity((int64(cache.Spec.MemoryMB)+32)<<20, resource.BinarySI)
	if server.Resources.Limits.Memory().Cmp(*needed) < 0 {
		server.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: *needed}
	}
`,
      ],
    ],
    pattern: /(StatefulSet|Pod) .*resources.*memory/,
  },
  {
    // The other watch of ConfigMaps looks as if it covered them, and follows only the directory.
    name: "config-not-restored",
    edits: [[controller, "\t\tOwns(&corev1.ConfigMap{}).\n", ""]],
    pattern: /ConfigMap \S+-config\b/,
  },
  {
    // Turning `auth.enabled` off works. Removing `auth` does not.
    name: "panic-when-auth-removed",
    edits: [
      [
        controller,
        "\tsecret, err := r.reconcileSecret(ctx, cache)\n",
        `	if cache.Status.SecretName != "" && !cache.Spec.Auth.Enabled {
		r.Recorder.Event(cache, corev1.EventTypeNormal, "AuthDisabled", "Clients no longer need a password")
	}
	secret, err := r.reconcileSecret(ctx, cache)
`,
      ],
    ],
    pattern: /panic|nil pointer/i,
  },
  {
    // A selector cannot change, so every update is refused once the image has another tag.
    name: "version-in-selector",
    edits: [
      addImports(servers, '"strings"'),
      [
        servers,
        `		servers.Spec.Selector = &metav1.LabelSelector{MatchLabels: selectorLabels(cache)}
		setTemplate(&servers.Spec.Template, cache, secret)`,
        `		_, tag, _ := strings.Cut(cache.Spec.Image[strings.LastIndex(cache.Spec.Image, "/")+1:], ":")
		recommended := labels.Merge(selectorLabels(cache), labels.Set{"app.kubernetes.io/version": tag})
		servers.Spec.Selector = &metav1.LabelSelector{MatchLabels: recommended}
		setTemplate(&servers.Spec.Template, cache, secret)
		servers.Spec.Template.Labels = labels.Merge(servers.Spec.Template.Labels, recommended)`,
      ],
    ],
    pattern: /StatefulSet.*(selector|\.image\b|refus|forbidden)|refus.*StatefulSet/i,
  },
];
