// Package mask keeps secrets out of messages.
//
// In a log, a probe's output and a step's output, that is the program's secrets and the values of every Secret that the pod uses. It is
// also any word of 4 characters, and any 8 bytes in a row, that occur in one of them. Where the account may not read those Secrets, a
// message gives the kubectl logs command in place of the log.
package mask
