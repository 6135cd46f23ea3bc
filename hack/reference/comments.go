package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
)

// This file turns doc comments into the manual's sentences, by putting in place of each Go name what a user sees.

var goName = regexp.MustCompile("`[^`]*`|[A-Za-z]+")

// shownAs has, by Go name, the constant's value or the field's name in JSON.
type shownAs map[string]string

func (s shownAs) sentences(doc *ast.CommentGroup) string {
	return goName.ReplaceAllStringFunc(strings.Join(strings.Fields(doc.Text()), " "), func(word string) string {
		if shown, isName := s[word]; isName {
			return quoted(shown)
		}
		return word
	})
}

// list has an item for each comment that is not nil.
func (s shownAs) list(docs []*ast.CommentGroup) string {
	var items []string
	for _, doc := range docs {
		if doc != nil {
			items = append(items, "- "+s.sentences(doc))
		}
	}
	return strings.Join(items, "\n")
}

func declarations(path string, kind token.Token) (found []*ast.GenDecl, _ error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for _, decl := range file.Decls {
		if decl, isGeneral := decl.(*ast.GenDecl); isGeneral && decl.Tok == kind {
			found = append(found, decl)
		}
	}
	return found, nil
}

// names has a section for each block of constants whose comment begins with a prefix. The comment's first sentence is its heading.
func names(path, prefix string) (string, error) {
	blocks, err := declarations(path, token.CONST)
	if err != nil {
		return "", err
	}
	var sections []string
	for _, block := range blocks {
		if !strings.HasPrefix(block.Doc.Text(), prefix) {
			continue
		}
		section, err := namesSection(block)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		sections = append(sections, section...)
	}
	return strings.Join(sections, "\n\n"), nil
}

// namesSection fails if neither a comment nor a check describes a constant.
func namesSection(block *ast.GenDecl) (paragraphs []string, _ error) {
	values := shownAs{}
	var docs []*ast.CommentGroup
	for _, spec := range block.Specs {
		spec := spec.(*ast.ValueSpec)
		values[spec.Names[0].Name], _ = strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value) // It has been parsed.
		docs = append(docs, spec.Doc)
	}
	list := values.list(docs)
	for name, value := range values {
		if !strings.Contains(list, quoted(value)) && check.Of(value).Doc == "" {
			return nil, fmt.Errorf("no comment describes %s", name)
		}
	}
	if list == "" {
		return nil, nil
	}
	heading, intro, _ := strings.Cut(values.sentences(block.Doc)+" ", ". ")
	return slices.DeleteFunc([]string{"### " + heading, strings.TrimSpace(intro), list}, func(p string) bool { return p == "" }), nil
}

// fields describes the JSON of a struct, under the name that a user knows it by.
func fields(path, typeName, title string) (string, error) {
	decls, err := declarations(path, token.TYPE)
	at := slices.IndexFunc(decls, func(decl *ast.GenDecl) bool { return decl.Specs[0].(*ast.TypeSpec).Name.Name == typeName })
	if err != nil || at < 0 {
		return "", fmt.Errorf("found no type %s in %s: %w", typeName, path, err)
	}
	var all []string
	var docs []*ast.CommentGroup
	keys := shownAs{}
	for _, field := range decls[at].Specs[0].(*ast.TypeSpec).Type.(*ast.StructType).Fields.List {
		if len(field.Names) == 0 {
			all = append(all, "group", "kind", "namespace", "name") // Only ObjectRef is embedded.
		} else if key := jsonKey(field); key != "" {
			all, docs, keys[field.Names[0].Name] = append(all, key), append(docs, field.Doc), key
		}
	}
	description := strings.TrimPrefix(shownAs{}.sentences(decls[at].Doc), typeName)
	return strings.TrimSpace(fmt.Sprintf("**%s**%s Its fields are %s.\n\n%s", title, description, quoted(all...), keys.list(docs))), nil
}

// jsonKey returns "" for a field that is not encoded.
func jsonKey(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
	return strings.TrimPrefix(key, "-")
}
