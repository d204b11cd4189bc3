package config

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/config/profiles"
	"github.com/kollect/kollect/internal/extract"
	"github.com/kollect/kollect/internal/extract/budget"
	"github.com/kollect/kollect/internal/inventory"
)

// BeyondOwnNamespace gives the remedies for a KollectTarget that reaches too far.
const BeyondOwnNamespace = "a KollectTarget reads only its own namespace: use a KollectClusterTarget, " +
	"or have the administrator add this namespace to the operator's --trusted-namespaces"

// Target compiles a target of either kind. Whatever the findings, the result
// can be registered: a target that cannot collect is paused or denied.
func (c *Compiler) Target(ctx context.Context, object v1alpha1.Target) (*Target, Findings, error) {
	var f Findings
	c.checkTenantMode(&f, object, "KollectTarget")
	scopes, err := c.scopesOf(ctx, &f, object.GetNamespace())
	if err != nil {
		return nil, f, err
	}
	source, err := c.sourceOf(ctx, &f, object, scopes)
	if err != nil {
		return nil, f, err
	}
	target := c.compileTarget(&f, object, source, scopes)
	return target, f, nil
}

func targetID(object v1alpha1.Target) inventory.TargetID {
	return inventory.TargetID{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// compileTarget returns a paused or denied target if the findings, with those
// that it adds, keep it from collecting.
func (c *Compiler) compileTarget(f *Findings, object v1alpha1.Target, source profileSource, scopes scopes) *Target {
	selection := object.Selection()
	f.oneOf(spec.Child("watchMode"), selection.WatchMode, v1alpha1.WatchAll, v1alpha1.WatchOptIn, v1alpha1.WatchIgnoreMarkers)
	for i, name := range selection.Names {
		f.name(spec.Child("names").Index(i), name)
	}
	if source.manifest != nil {
		scopes.checkKind(f, source.field, source.manifest.Spec.TargetGVK)
	}
	target := source.base
	target.ID = targetID(object)
	target.NamespacedOnly = !c.policy.trusts(object.GetNamespace())
	target.Namespaces = c.namespacesOf(f, object, scopes)
	target.OptIn = selection.WatchMode == v1alpha1.WatchOptIn
	target.IgnoreMarkers = selection.WatchMode == v1alpha1.WatchIgnoreMarkers
	target.Names = selection.Names
	target.Labels = both(target.Labels, f.filter(spec.Child("labelSelector"), selection.LabelSelector))
	target.Rules = c.rulesOf(f, selection, source.manifest, scopes)

	reason, _ := f.Degraded()
	if selection.Suspend {
		reason = v1alpha1.ReasonSuspended
	}
	switch reason {
	case "":
		profile, requestedAt := target.Profile, object.GetAnnotations()[v1alpha1.RequestedAtAnnotation]
		target.Revision = revisionOf(target.Revision, selection, requestedAt,
			profile.Name, profile.Kind, profile.HelmReleases, profile.Program.Fingerprint(),
			target.NamespacedOnly, target.Namespaces.Only, target.Namespaces.Except)
		return &target
	case v1alpha1.ReasonScopeGVKDenied, v1alpha1.ReasonScopeNamespaceDenied:
		return &Target{ID: target.ID, Revision: reason, Denied: reason}
	default:
		return &Target{ID: target.ID, Revision: reason, Paused: reason}
	}
}

// both returns the selector of what matches two. Nil stands for one that matches all.
func both(first, second labels.Selector) labels.Selector {
	if first == nil {
		return second
	}
	if second == nil {
		return first
	}
	requirements, _ := second.Requirements()
	return first.Add(requirements...)
}

// profileSource is what a target gets from its profile. It is zero if the target
// has no valid profile, and the findings then say why.
type profileSource struct {
	// field is the one that names the profile.
	field    *field.Path
	manifest *v1alpha1.KollectProfile
	// base has the compiled profile, and whatever else a built-in one sets.
	base Target
}

func (c *Compiler) sourceOf(ctx context.Context, f *Findings, target v1alpha1.Target, scopes scopes) (profileSource, error) {
	name := target.Selection().BuiltinProfile
	if name == "" {
		return c.referencedSource(ctx, f, target, scopes)
	}
	at := spec.Child("builtinProfile")
	builtin, err := profiles.Find(name)
	switch {
	case target.Profile().Name != "":
		f.refuse(at, "is set beside profileRef: remove one of them")
	case name == profiles.Default:
		f.refuse(at, "a target has one profile: name one, or put %s into an inventory's builtinProfiles", name)
	case err != nil:
		f.refuseIf(at, err)
	default:
		return c.builtinSource(f, builtin), nil
	}
	return profileSource{}, nil
}

func (c *Compiler) builtinSource(f *Findings, builtin profiles.Profile) profileSource {
	at := spec.Child("builtinProfile")
	manifest, err := DecodeBuiltin(builtin)
	if err != nil {
		f.refuseIf(at, err)
		return profileSource{}
	}
	base, err := c.Builtin(builtin)
	if err != nil {
		f.refuseIf(at, err)
		return profileSource{}
	}
	return profileSource{at, manifest, *base}
}

func (c *Compiler) referencedSource(ctx context.Context, f *Findings, target v1alpha1.Target, scopes scopes) (profileSource, error) {
	at := spec.Child("profileRef")
	ref := target.Profile()
	var valid bool
	if target.GetNamespace() != "" {
		valid = f.name(at, ref.Name)
	} else {
		valid = f.clusterReference(at, ref) && scopes.checkRefNamespace(f, v1alpha1.ReasonScopeNamespaceDenied, at.Child("namespace"), ref.Namespace)
	}
	if !valid {
		return profileSource{}, nil
	}
	object, err := c.catalog.Get(ctx, "KollectProfile", ref)
	if err != nil {
		return profileSource{}, err
	}
	if object == nil {
		f.degrade(v1alpha1.ReasonProfileNotFound, at, "there is no KollectProfile %.80q in the namespace %s: create it, or correct the name", ref.Name, ref.Namespace)
		return profileSource{}, nil
	}
	manifest := object.(*v1alpha1.KollectProfile)
	profile, own := c.Profile(manifest)
	if profile == nil {
		f.degrade(v1alpha1.ReasonInvalidSpec, at, "KollectProfile %s must be fixed first: %s", ref.Name, summary(own.Errors))
		return profileSource{}, nil
	}
	return profileSource{at, manifest, Target{Profile: profile}}, nil
}

// namespacesOf applies, in turn, the target's filters, the administrator's
// defaults, the scopes and tenancy. Each step only narrows.
func (c *Compiler) namespacesOf(f *Findings, target v1alpha1.Target, scopes scopes) NamespaceFilter {
	selection, own := target.Selection(), target.GetNamespace()
	included := spec.Child("includedNamespaces")
	f.set(included, selection.IncludedNamespaces, f.namespace)
	f.set(spec.Child("excludedNamespaces"), selection.ExcludedNamespaces, f.namespace)
	filter := NamespaceFilter{
		Except:         slices.Concat(selection.ExcludedNamespaces, c.policy.DefaultExcluded),
		Selector:       f.filter(spec.Child("namespaceSelector"), selection.NamespaceSelector),
		ExceptSelector: f.filter(spec.Child("namespaceExcludeSelector"), selection.NamespaceExcludeSelector),
	}
	// Kubernetes would read an empty selector as all, and every row would end.
	f.inert(spec.Child("namespaceExcludeSelector"), isEmpty(selection.NamespaceExcludeSelector), "an empty selector excludes nothing")
	filter.Restrict(selection.IncludedNamespaces)
	if filter.Only == nil {
		filter.Restrict(c.policy.DefaultIncluded)
	}

	for i, name := range selection.IncludedNamespaces {
		by, denied := scopes.deniesNamespace(name)
		if denied {
			f.refuseAs(v1alpha1.ReasonScopeNamespaceDenied, included.Index(i), "%s does not allow the namespace %.80q: remove it here, or allow it in the scope", by, name)
		} else if name != own && !c.policy.trusts(own) {
			f.degrade(v1alpha1.ReasonScopeNamespaceDenied, included.Index(i), "%.80q is another namespace, and %s", name, BeyondOwnNamespace)
		}
	}
	scopes.narrow(&filter)

	if !c.policy.trusts(own) {
		filter.Restrict([]string{own})
		by, denied := scopes.deniesNamespace(own)
		if denied {
			f.degrade(v1alpha1.ReasonScopeNamespaceDenied, spec, "%s does not allow the namespace %s, the only one that this target may read: allow it in the scope", by, own)
		}
		if selection.NamespaceSelector != nil {
			f.warn(spec.Child("namespaceSelector"), "is narrowed to the namespace %s, since %s", own, BeyondOwnNamespace)
		}
	}
	return filter
}

func isEmpty(selector *metav1.LabelSelector) bool {
	return selector != nil && len(selector.MatchLabels) == 0 && len(selector.MatchExpressions) == 0
}

// rulesOf checks every rule, and returns those for the profile's kind. The
// profile may be nil.
func (c *Compiler) rulesOf(f *Findings, selection *v1alpha1.Selection, profile *v1alpha1.KollectProfile, scopes scopes) []Rule {
	if len(selection.ResourceRules) == 0 {
		return nil
	}
	rules := []Rule{}
	var account budget.Budget
	for i, from := range selection.ResourceRules {
		at := spec.Child("resourceRules").Index(i)
		f.gvk(at.Child("gvk"), from.GVK)
		scopes.checkKind(f, at.Child("gvk"), from.GVK)
		rule := Rule{
			Namespaces: f.filter(at.Child("namespaceSelector"), from.NamespaceSelector),
			Labels:     f.filter(at, &metav1.LabelSelector{MatchLabels: from.MatchLabels, MatchExpressions: from.MatchExpressions}),
			Policy:     c.policyOf(f, at.Child("matchPolicy"), from, profile, &account),
		}
		switch {
		case profile == nil:
		case from.GVK == profile.Spec.TargetGVK:
			rules = append(rules, rule)
		default:
			f.warn(at.Child("gvk"), "the rule matches nothing, since the profile is for %s", kindTitle(profile.Spec.TargetGVK))
		}
	}
	return rules
}

func (c *Compiler) policyOf(f *Findings, at *field.Path, rule v1alpha1.ResourceRule, profile *v1alpha1.KollectProfile, account *budget.Budget) *extract.Policy {
	if rule.MatchPolicy == "" {
		return nil
	}
	// Without a profile the policy never runs, and the profile may yet opt in.
	scrubKeys, allowSecrets := c.policy.ScrubKeys, true
	if profile != nil {
		scrubKeys, allowSecrets = c.scrubKeys(profile), allowsSecrets(profile)
	}
	policy, err := extract.CompilePolicy(rule.MatchPolicy, rule.GVK.Schema().GroupKind(), scrubKeys, allowSecrets, account)
	f.refuseIf(at, err)
	return policy
}
