package manifest

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kollect/kollect/internal/object"
)

// Kustomize has no switch that keeps it off the network: it runs git, or sends a
// request, for any path that looks like an address. So every path that it could
// load is checked before it runs.

// reference is a path in a kustomization, or in the configuration of one of
// kustomize's built-in plug-ins.
type reference struct {
	target string
	steps  []string
	// field is the name of the field that holds it, in lower case.
	field string
}

var (
	resourceFields = []string{"resources", "bases", "components"}
	pluginFields   = []string{"generators", "transformers", "validators"}
	pathFields     = slices.Concat(resourceFields, pluginFields,
		[]string{"crds", "configurations", "patchesstrategicmerge", "path", "paths", "files", "envs", "env", "targetfilepath"})
	// The keys of these mappings are the user's own, and may be any of the above.
	freeFields = []string{"commonlabels", "commonannotations", "labels", "annotations", "pairs"}

	remoteAddress = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[/:]|github\.com[/:])`)
)

func referencesOf(document *Document) []reference { return findReferences(document.Value, nil, "") }

func findReferences(value any, steps []string, field string) (found []reference) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			// Kustomize takes field names in any case.
			folded := strings.ToLower(strings.ToUpper(name))
			if !slices.Contains(freeFields, folded) {
				found = append(found, findReferences(value[name], append(steps, name), folded)...)
			}
		}
	case []any:
		for i, element := range value {
			found = append(found, findReferences(element, append(steps, strconv.Itoa(i)), field)...)
		}
	case string:
		_, path, hasKey := strings.Cut(value, "=")
		if field == "files" && hasKey && !remoteAddress.MatchString(value) {
			value = path
		}
		if slices.Contains(pathFields, field) {
			found = append(found, reference{value, slices.Clone(steps), field})
		}
	}
	return found
}

// check reports what a kustomization, or one that it refers to, would need
// besides local files. Referrers are those that led to it.
func (b *builder) check(path string, referrers []string) (problems Errors) {
	// Its paths start at its directory, even if the file is a link to another's.
	resolved := realDir(path)
	if slices.Contains(referrers, resolved) {
		return Errors{Position{File: path}.Errorf("kustomizations refer to each other in a circle")}
	}
	if b.checked[resolved] {
		return nil
	}
	documents, problems := ReadFile(path)
	for _, document := range documents {
		for _, field := range []string{"helmCharts", "helmChartInflationGenerator"} {
			if document.Object()[field] != nil {
				problems = append(problems, needsKubectl(document.At(field), path, "runs Helm"))
			}
		}
		if hasExplodingText(document.Value) {
			problems = append(problems, document.Errorf("%v", errAliases))
		}
		for _, to := range referencesOf(document) {
			problems = append(problems, b.checkReference(document, to, append(referrers, resolved))...)
		}
	}
	b.checked[resolved] = len(problems) == 0
	return problems
}

func needsKubectl(place Position, kustomization, why string) *Error {
	return place.Errorf("the kustomization %s, which kollect never does: build it yourself, as in `kubectl kustomize %s | kollect … --from -`",
		why, filepath.Dir(kustomization))
}

func (b *builder) checkReference(from *Document, to reference, referrers []string) Errors {
	place := from.at(to.steps)
	if remoteAddress.MatchString(to.target) {
		return Errors{needsKubectl(place, from.File, "fetches from the network")}
	}
	isPlugin := slices.Contains(pluginFields, to.field)
	if !isPlugin && !slices.Contains(resourceFields, to.field) {
		return nil
	}
	// Links are followed first, as kustomize follows them.
	dir := filepath.Dir(from.File)
	path := filepath.Join(dir, to.target)
	switch {
	case filepath.IsAbs(to.target):
		path = to.target
	case realPath(path) != realPath(filepath.Join(realPath(dir), to.target)):
		path = filepath.Join(realPath(dir), to.target)
	}

	var plugins []*Document
	var problems Errors
	switch {
	case isPlugin && strings.Contains(to.target, "apiVersion"):
		plugins, problems = Parse(from.File, []byte(to.target))
	case !exists(path):
		return Errors{place.Errorf("%s does not exist", path)}
	case isDirectory(path):
		inner := kustomizationIn(path)
		if inner == "" {
			return Errors{place.Errorf("%s has no kustomization.yaml", path)}
		}
		problems = b.check(inner, referrers)
		if isPlugin && len(problems) == 0 {
			plugins, problems = b.run(inner)
		}
	case !isWithin(realPath(path), realPath(dir)):
		return Errors{place.Errorf("%s lies outside the kustomization's directory, which `kubectl kustomize` refuses too", path)}
	case isPlugin:
		plugins, problems = ReadFile(path)
	case holdsNothing(path):
		b.empty = append(b.empty, Position{File: path}.Errorf(EmptyFile))
	}
	for _, plugin := range plugins {
		problems = append(problems, checkPlugin(plugin, place)...)
	}
	return problems
}

func checkPlugin(plugin *Document, place Position) Errors {
	switch {
	case object.StringAt(plugin.Value, "apiVersion") != "builtin":
		return Errors{needsKubectl(place, place.File, "runs a plug-in")}
	case object.StringAt(plugin.Value, "kind") == "HelmChartInflationGenerator":
		return Errors{needsKubectl(place, place.File, "runs Helm")}
	case slices.ContainsFunc(referencesOf(plugin), func(to reference) bool { return remoteAddress.MatchString(to.target) }):
		return Errors{needsKubectl(place, place.File, "fetches from the network")}
	case hasExplodingText(plugin.Value):
		return Errors{place.Errorf("%v", errAliases)}
	}
	return nil
}

// hasExplodingText reports whether some string is YAML whose aliases are beyond
// the limits. Kustomize parses the patches that are written inline.
func hasExplodingText(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return hasExplodingText(slices.Collect(maps.Values(value)))
	case []any:
		return slices.ContainsFunc(value, hasExplodingText)
	case string:
		return errors.Is(limitAliases([]byte(value)), errAliases)
	}
	return false
}

// holdsNothing is true of a regular file with at most comments and document markers.
func holdsNothing(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	in, err := newSplitter(context.Background(), path, file)
	if err != nil {
		return false
	}
	_, _, err = in.skipToContent()
	return errors.Is(err, io.EOF)
}

// brokenResources finds, with their lines, the faults in the files that a
// kustomization which failed to build lists as resources.
func (b *builder) brokenResources(path string) (problems Errors) {
	documents, _ := ReadFile(path) // check has read it
	for _, document := range documents {
		for _, to := range referencesOf(document) {
			target := filepath.Join(filepath.Dir(path), to.target)
			switch {
			case !slices.Contains(resourceFields, to.field):
			case isDirectory(target):
				problems = append(problems, b.brokenResources(kustomizationIn(target))...)
			case b.used[realPath(target)]:
				_, broken := ReadFile(target)
				problems = append(problems, broken...)
			}
		}
	}
	return problems
}
