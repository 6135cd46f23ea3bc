apiVersion: v2
name: shop
version: 1.2.0
