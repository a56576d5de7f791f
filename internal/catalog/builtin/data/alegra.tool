version 1

tool alegra
  hosts api.alegra.com
  is remote
  flags --base-url= --columns=list --dry-run --no-color --output|-o= --profile= --requests-per-second=number --show-token
  flags --verbose|-v --version -h
  preview -h --dry-run
  always --show-token: remote
    why prints the credential
  always --base-url !--dry-run: remote
    why sends the credential to another server
  verbs

command catalog|catalogs,reports|report: read
  is any-flags
command completion,doctor,help,version: read
command init: write
command agent guard: read
  flags --all-writes --host= --write
  when --write: write
command alias list: read
command alias set: write
  operands alias
command alias remove|rm|delete: write
command auth status: read
command auth login,logout: write
command config view,path,list-profiles: read
command config set,set-country,set-profile,use: write
command company get: read
command company update: remote

# Every resource has these commands.
command contacts|contact
command contacts list|ls: read
  flags --all --count --limit=int --order-direction= --order-field= --param=list --query|-q= --since= --start=int --until=
  flags --client-id= --client-name= --date= --date-after= --date-before= --due-after= --due-before= --identification=
  flags --item-id= --name= --number= --provider-id= --reference= --status= --type= --warehouse-id=
command contacts get: read
command contacts export: read
  flags --format= --out=replace --param=list --query|-q=
command contacts create: remote
  special alegra-body
  flags --country= --data|-d= --draft --file|-f=read --no-validate --set=list
  when --set=stamp=*|stamp.* !--draft: irreversible
    why stamps the document at the tax authority
    safer add --draft
  when --data=*"stamp"* !--draft: irreversible
    why stamps the document at the tax authority
    safer add --draft
command contacts update: remote
  flags --data|-d= --file|-f=read --set=list
command contacts import: remote
  flags --file|-f=read --map=list --set=list
  when --set=stamp=*|stamp.*: irreversible
    why stamps each document at the tax authority
command contacts delete|rm: irreversible
  why deletes an accounting record
  safer add --dry-run to see the request
  flags --yes|-y

command invoices|invoice,bills|bill,payments|payment,credit-notes|credit-note,global-invoices|global-invoice
  like alegra contacts
command invoices emit,stamp: irreversible
  why reports invoices to the tax authority, which cannot be taken back
  safer add --dry-run to see the request
  flags --all --data|-d= --file|-f=read --force --set=list
command invoices void: irreversible
  why voids an invoice
  safer add --dry-run to see the request
  flags --data|-d= --file|-f=read --set=list
command invoices email,open,preview: remote
  flags --data|-d= --file|-f=read --set=list
command bills close,comment-delete,attachment-delete: irreversible
  flags --data|-d= --file|-f=read --set=list --yes|-y
command payments stamp,void: irreversible
  flags --data|-d= --file|-f=read --set=list

command additional-charges|additional-charge,bank-accounts|bank-account,categories|category,cost-centers|cost-center
  like alegra contacts
command currencies|currency,custom-fields|custom-field,debit-notes|debit-note,estimates|estimate,items|item
  like alegra contacts
command income-debit-notes|income-debit-note,inventory-adjustments|inventory-adjustment,inventory-adjustment-numerations
  like alegra contacts
command item-categories|item-category,journals|journal,number-templates|number-template,price-lists|price-list
  like alegra contacts
command purchase-orders|purchase-order,reconciliations|reconciliation,recurring-invoices|recurring-invoice
  like alegra contacts
command recurring-payments|recurring-payment,remissions|remission,retentions|retention,sellers|seller,taxes|tax,terms|term
  like alegra contacts
command transportation-receipts|transportation-receipt,users|user,variant-attributes|variant-attribute
  like alegra contacts
command warehouse-transfers|warehouse-transfer,warehouses|warehouse,webhook-subscriptions|webhook-subscription
  like alegra contacts
command items stock: read
  flags --date=
