// Runs networks of stateful nodes on Kubernetes, keeps them on separate hosts, and changes them without an outage.
package nodenetwork
