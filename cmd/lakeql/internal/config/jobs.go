package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/internal/base/location"
)

// Origin returns the source that a name in the file, or a URL, stands for.
func Origin(path, name string) (*Settings, error) {
	s := &Settings{}
	switch scheme, _ := location.Scheme(name); scheme {
	case "postgres", "postgresql":
		s.Type, s.Postgres.URL = Postgres, name
	case "mysql", "mariadb":
		s.Type, s.MySQL.URL = MySQL, name
	default:
		if strings.ContainsAny(name, ":=@/") { // it may hold a password
			return nil, errs.Config("--from takes the name of a source in %s, or a postgres:// or mysql:// URL", defaultFile)
		}
		return Resolve(Flags{Config: path, Source: name}, "")
	}
	return s, nil
}

// Job is a named load or replication.
type Job struct {
	Name     string
	Settings []Setting
	// Shapes has the settings of a replication's single tables.
	Shapes map[string][]Setting
}

// Setting is a key and its values: a list has several, and a mapping has KEY=VALUE for each entry.
type Setting struct {
	Key    string
	Values []string
	// Default means that it is shared, and so may be for another kind of job.
	Default bool
	// Fail returns an error that says where in the file it stands.
	Fail func(error) error
}

// Jobs returns the jobs with these names, or else all, in the file's order. Their paths start at the file.
func Jobs(path string, names []string) (jobs []Job, err error) {
	f, err := parseFile(path)
	if err != nil {
		return nil, err
	}
	if f == nil || len(f.jobs) == 0 {
		return nil, errs.Hint(errs.Config("there are no jobs in %s", cmp.Or(path, defaultFile)), "Describe them under `jobs:`, with the flags of load as keys.")
	}
	all := slices.SortedFunc(maps.Keys(f.jobs), func(a, b string) int {
		return cmp.Or(f.jobs[a].Line-f.jobs[b].Line, f.jobs[a].Column-f.jobs[b].Column)
	})
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, errs.Hint(errs.Config("%s has no job %s", f.path, errs.Quote(name)), "Its jobs are %s.", strings.Join(all, ", "))
		}
	}
	for _, name := range all {
		if len(names) > 0 && !slices.Contains(names, name) {
			continue
		}
		job, err := f.job(name)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (f *file) job(name string) (Job, error) {
	d, path := decoder{file: f.path}, "jobs."+name
	job := Job{Name: name, Shapes: map[string][]Setting{}}
	own, err := d.mapping(new(f.jobs[name]), path)
	if err != nil {
		return job, err
	}
	if shapes, ok := own["shapes"]; ok {
		delete(own, "shapes")
		err = d.eachEntry(&shapes, path+".shapes", func(table string, node *yaml.Node) error {
			entries, err := d.mapping(node, path+".shapes."+table)
			if err == nil {
				job.Shapes[table], err = f.settings(entries, path+".shapes."+table, false)
			}
			return err
		})
	}
	if err != nil {
		return job, err
	}
	shared := maps.Clone(f.defaults)
	// Each of source and lake takes the place of the other.
	rival := map[string]string{"lake": "source", "source": "lake"}
	for key := range own {
		for _, same := range []string{key, strings.ReplaceAll(key, "-", "_"), strings.ReplaceAll(key, "_", "-"), rival[key]} {
			delete(shared, same)
		}
	}
	defaults, err := f.settings(shared, "defaults", true)
	if err != nil {
		return job, err
	}
	job.Settings, err = f.settings(own, path, false)
	job.Settings = append(defaults, job.Settings...)
	return job, err
}

func (f *file) settings(entries map[string]yaml.Node, path string, shared bool) (settings []Setting, err error) {
	d := decoder{file: f.path}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		node := new(entries[key])
		s := Setting{Key: strings.ReplaceAll(key, "_", "-"), Default: shared, Fail: func(err error) error { return d.fail(node, path+"."+key, err) }}
		s.Values, err = values(node)
		if err != nil {
			return nil, s.Fail(err)
		}
		if slices.Contains([]string{"files", "rejects", "endpoint", "lake"}, s.Key) {
			for i, value := range s.Values {
				if value != "-" {
					s.Values[i] = f.beside(value)
				}
			}
		}
		settings = append(settings, s)
	}
	return settings, nil
}

func values(node *yaml.Node) (texts []string, err error) {
	var one string
	var entries map[string]string
	switch {
	case node.Decode(&one) == nil && node.ShortTag() == "!!null":
		return nil, nil
	case node.Decode(&one) == nil:
		texts = []string{one}
	case node.Decode(&texts) == nil:
	case node.Decode(&entries) == nil:
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			texts = append(texts, key+"="+entries[key])
		}
	default:
		return nil, errors.New("expected a value, a list of values, or NAME: VALUE lines")
	}
	for i := range texts {
		texts[i], err = expand(texts[i])
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}
