package errs

import "regexp"

// The library's messages and notices name an option as its field, as in Load.AllowEmpty, and a command
// with options as in `Source.Alter sales with Alter.Types 'amount=double'`. Text in double quotes is a
// user's, and so is a word that is part of a path or stands before a line number.
var optionOrQuote = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\w./\\-]*\b(?:Load|Options|Scan|Alter|Rollback|Maintain|DedupeView|DeleteRows|From|Replicate|Verify|Config)\.[A-Z]\w*(?:\.\w+|:\d)?`)

var field = regexp.MustCompile(`^[A-Z][A-Za-z]+\.\w+$`)

// Respell returns a message with each option in it as spell has it.
func Respell(message string, spell func(option string) string) string {
	return optionOrQuote.ReplaceAllStringFunc(message, func(word string) string {
		if !field.MatchString(word) {
			return word
		}
		return spell(word)
	})
}

// optionOf returns the first option that a message names, or "".
func optionOf(message string) string {
	for _, word := range optionOrQuote.FindAllString(message, -1) {
		if field.MatchString(word) {
			return word
		}
	}
	return ""
}
